"""The tables about the classifier and what it found."""

from movebehav.schema.declare import ANIMAL, Column, Table

TIME_BUDGETS = Table(
    "time_budgets",
    "animal and behaviour",
    (
        ANIMAL,
        Column("behaviour", "text", "The behaviour"),
        Column("share", "number", "Share of the recorded time, as classified"),
        Column("share_corrected", "number", "That share, corrected for the classifier's confusion"),
        Column("ci_low", "number", "Lower end of the corrected share's 95% interval"),
        Column("ci_high", "number", "Upper end of that interval"),
    ),
)

CLASSIFIER_SCORES = Table(
    "classifier_scores",
    "behaviour that the model knows",
    (
        Column("behaviour", "text", "The behaviour"),
        Column("n", "integer", "Labelled bursts"),
        Column("precision", "number", "Share of the held-out bursts given this class that have it"),
        Column("recall", "number", "Share of the held-out bursts of this class that were found"),
        Column("note", "text", "A caution, where the class has too few examples"),
    ),
)

CONFUSION = Table(
    "confusion",
    "observed and predicted behaviour",
    (
        Column("observed", "text", "The label"),
        Column("predicted", "text", "What the model said of it when held out"),
        Column("n", "integer", "Bursts"),
    ),
)
