"""The tables of comparisons and seasons."""

from movebehav.schema.declare import ANIMAL, Column, Table
from movebehav.schema.ecology import FIRST_DATE, FORAY_ID, LAST_DATE, LEG, PHASE

_MEASURE = Column("measure", "text", "The column of days that is compared")
_CONTROL = Column("control", "text", "same_animal, at home later; or other_animal, at home then")

PAIRS = Table(
    "pairs",
    "phase, control and measure",
    (
        FORAY_ID,
        ANIMAL,
        PHASE,
        LEG,
        FIRST_DATE,
        LAST_DATE,
        _CONTROL,
        _MEASURE,
        Column("value", "number", "The measure's daily mean in the phase"),
        Column("control_value", "number", "Its daily mean in the control"),
        Column("control_animal", "text", "The control's animal"),
        Column("control_first_date", "date", "The control's first day"),
        Column("control_last_date", "date", "The control's last day"),
        Column("reason", "text", "Why there is no pair, if there is none"),
    ),
)

PAIRED_TEST = (
    _MEASURE,
    Column("n", "integer", "Pairs"),
    Column("mean", "number", "Mean of the phases' values"),
    Column("control_mean", "number", "Mean of the controls' values"),
    Column("ratio", "number", "The first mean over the second"),
    Column("effect", "number", "Hodges-Lehmann estimate of the paired difference"),
    Column("ci_low", "number", "Lower end of its 95% interval; null with under six pairs"),
    Column("ci_high", "number", "Upper end of that interval"),
    Column("statistic", "number", "Wilcoxon's V: the sum of the ranks of the positive differences"),
    Column("p_value", "number", "Two-sided p"),
    Column("method", "text", "How p was computed"),
    Column("note", "text", "Why the test is missing, or cannot reach significance"),
)

COMPARISONS = Table(
    "comparisons",
    "kind of phase, control and measure",
    (
        PHASE,
        _CONTROL,
        *PAIRED_TEST,
        Column("p_adjusted", "number", "The p after Bonferroni's correction for the two controls"),
        Column(
            "p_draws_low", "number", "5th percentile of p_adjusted over draws of the other animal"
        ),
        Column("p_draws_median", "number", "Its median over those draws"),
        Column("p_draws_high", "number", "Its 95th percentile"),
    ),
)

SEASONS = Table(
    "seasons",
    "month or period, and measure",
    (
        Column("period", "text", "The month's name, or the user's period"),
        Column("month", "integer", "The month's number; null for the user's periods"),
        _MEASURE,
        Column("n_animals", "integer", "Animals with well-covered days in the period"),
        Column("n_days", "integer", "Those days"),
        Column("mean", "number", "The period's mean, each animal counting once"),
        Column("ci_low", "number", "Lower end of its 95% interval"),
        Column("ci_high", "number", "Upper end of that interval"),
        Column(
            "difference", "number", "The mean less the annual mean, which is that of the periods"
        ),
        Column("p_value", "number", "Two-sided p of that difference"),
        Column("p_adjusted", "number", "The p after Bonferroni's correction for the periods"),
        Column("method", "text", "The mixed model, or why plain means stand in its place"),
    ),
)
