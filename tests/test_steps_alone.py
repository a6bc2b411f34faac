"""The public steps, called on tables that the user has sorted or cut."""

import pytest
from pandas.testing import assert_frame_equal

import movebehav as mb

STEPS = {
    "add_steps": ["fixes"],
    "gate_flight": ["fixes"],
    "find_flights": ["fixes"],
    "daily_measures": ["fixes", "bursts"],
    "find_stops": ["fixes"],
    "find_roosts": ["fixes"],
    "roost_times": ["fixes"],
    "find_ranges": ["fixes"],
    "find_eating": ["stops", "bursts"],
    "find_homes": ["roosts", "days"],
    "add_phases": ["days", "roosts", "fixes", "homes"],
    "find_forays": ["days", "fixes", "homes"],
    "find_phases": ["days", "fixes"],
    "compare_phases": ["days", "phases", "forays"],
}
ORDERS = {"fixes": "time", "bursts": "time", "roosts": "time", "stops": "start", "days": "date"}


@pytest.fixture(scope="module")
def tables(vulture_results):
    found = dict(vulture_results.record.tables)
    return found | {"homes": mb.find_homes(found["roosts"], found["days"])}


def call(step, tables):
    return getattr(mb, step)(*(tables[name] for name in STEPS[step]))


@pytest.mark.parametrize(
    ("step", "name"), [(step, name) for step in STEPS for name in STEPS[step] if name in ORDERS]
)
def test_a_table_out_of_order_is_refused_and_the_remedy_works(tables, step, name):
    table, by = tables[name], ORDERS[name]
    for disordered in (table.sort_values(by), table[::-1]):
        with pytest.raises(mb.InputError, match=rf"{name}.sort_values\(\['animal', '{by}'\]\)"):
            call(step, tables | {name: disordered})
    found = call(step, tables | {name: disordered.sort_values(["animal", by])})
    if hasattr(found, "columns"):
        assert_frame_equal(found, call(step, tables))


@pytest.mark.parametrize("step", ["find_homes", "add_phases", "find_forays", "find_phases"])
def test_days_are_refused_beside_other_days_roosts_or_fixes(tables, step):
    last = tables["days"]["animal"].iloc[-1]
    own = {name: tables[name][tables[name]["animal"] == last] for name in ORDERS}
    with pytest.raises(mb.InputError, match="not of the same animals, days and fixes"):
        call(step, tables | {"days": own["days"]})
    alone, together = call(step, tables | own), call(step, tables)
    if step == "find_homes":
        assert alone[last].radius_m == pytest.approx(together[last].radius_m)
    else:
        assert len(alone) == (together["animal"] == last).sum()


def test_one_animals_rows_give_that_animals_results(tables):
    last = tables["days"]["animal"].iloc[-1]
    own = {name: tables[name][tables[name]["animal"] == last] for name in ORDERS}
    for step in ("add_steps", "daily_measures", "find_roosts", "roost_times", "find_ranges"):
        together = call(step, tables)
        assert_frame_equal(
            call(step, own).reset_index(drop=True),
            together[together["animal"] == last].reset_index(drop=True),
        )


def test_fixes_cannot_be_joined_out_of_order(tables, vultures):
    with pytest.raises(mb.InputError, match="fixes table must be sorted"):
        mb.join_behaviour(tables["fixes"][::-1], mb.measure_bursts(vultures))
