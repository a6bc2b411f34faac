import numpy as np
import pandas as pd
import pytest
import shapely
from recovery import matched, meals, phase_errors, tracked
from tracks import analysed, nightly, track

import movebehav as mb


@pytest.mark.parametrize(
    ("minutes", "every_s", "found"), [(20, 601, 0), (30, 600, 1), (20, 60, 0), (22, 60, 1)]
)
def test_a_stop_must_outlast_twenty_minutes_by_half_an_interval(minutes, every_s, found):
    assert (
        len(analysed(track(np.zeros(round(minutes * 60 / every_s) + 1), every_s=every_s)).stops)
        == found
    )


def test_no_stop_spans_a_gap():
    assert analysed(track([0, 50], every_s=30 * 86_400)).stops.empty


def test_stops_back_to_back_and_at_the_end_are_whole():
    results = analysed(track(np.repeat([0, 900, 1800], 5), speed_m_s=0))
    assert results.stops[["duration_s", "kind"]].to_numpy().tolist() == [
        [2400, "morning_roost"],
        [2400, "day_stop"],
        [2400, "evening_roost"],
    ]
    assert results.fixes["stop_id"].tolist() == np.repeat([1, 2, 3], 5).tolist()
    assert results.days["n_stops"].tolist() == [1]


def test_a_stop_astride_180_degrees_is_there():
    stop = analysed(track([-100, 100] * 3, at=(180, 10))).stops.iloc[0]
    assert (abs(stop["lon"]), stop["kind"]) == (pytest.approx(180), "all_day")


def test_departure_arrival_and_the_overnight_shift():
    east = [0, 0, 1500, 9000, 9000, 15_000, 19_000, 20_000, 20_000]
    speed = [0, 0, 10, 10, 0, 10, 10, 0, 0]
    days = [
        track(east, speed_m_s=speed),
        track([20_300] * 3, speed_m_s=0, start="2021-06-16 06:00"),
        track([22_000, 28_000, 34_000], speed_m_s=10, start="2021-06-17 06:00"),
    ]
    results = analysed(*days)
    assert results.days["left_roost"].tolist() == [True, False, True]
    assert (
        results.days[["departure", "arrival"]].iloc[0].tolist() == days[0]["time"][[2, 7]].tolist()
    )
    assert results.days[["departure", "arrival"]].iloc[1:].isna().all(axis=None)
    assert results.days[["early_departure", "late_arrival"]].iloc[2].all()
    assert results.roosts["overnight_shift_m"].tolist() == pytest.approx(
        [300, 1700, np.nan], nan_ok=True
    )
    assert results.sites["n_visits"].tolist() == [2, 1]


def eating_rules(scripts, every_s=600, start="2021-06-15 08:00", apart_m=0):
    """Each animal sits still and does what the letters of its script say."""
    words = {"e": "Eating", "r": "run", "s": "standing"}
    tracks = [
        track(
            np.full(len(script), k * apart_m),
            every_s=every_s,
            start=start,
            animal=f"a{k}",
            at=(0.001, 45),
        )
        for k, script in enumerate(scripts)
    ]
    bursts = pd.concat(tracks)[["animal", "time"]].assign(
        behaviour=[words[letter] for letter in "".join(scripts)]
    )
    return mb.find_eating(analysed(*tracks).stops, bursts)["eating_rule"].fillna(0).tolist()


def test_rule_1_is_more_than_one_measurement_of_eating():
    assert eating_rules(["sesses"]) == [1]
    assert eating_rules(["sessss"]) == [0]


def test_rule_2_is_one_with_two_of_running():
    assert eating_rules(["serrss"]) == [2]
    assert eating_rules(["sersss"]) == [0]


def test_rule_3_is_one_beside_anothers_meal():
    assert eating_rules(["seesss", "ssesss", "ssssss"], apart_m=100) == [1, 3, 0]
    assert eating_rules(["seesss", "ssesss"], apart_m=600) == [1, 0]
    assert eating_rules(["sessss", "ssesss"]) == [0, 0]


def test_dense_bursts_count_once_a_slot():
    assert eating_rules(["sssesssess" * 6], every_s=60) == [0]
    assert eating_rules(["s" * 20 + "eeeeseeree" * 2 + "s" * 20], every_s=60) == [1]


def test_a_meal_across_midnight_counts_once():
    assert eating_rules(["ssseeeeeesss"], start="2021-06-15 23:05") == [1, 0]


def test_with_gps_alone_what_needs_acceleration_is_null():
    results = analysed(nightly(np.zeros(5)))
    assert (
        results.days[["n_eating_events", "odba_m_s2", "active_flight_share"]].isna().all(axis=None)
    )
    assert results.time_budgets.empty


def test_ranges_of_a_normal_cloud_have_their_known_areas():
    rng = np.random.default_rng(0)
    cloud = track(*rng.normal(0, 1000, (2, 4000)), every_s=3600, at=(10, 70))
    dense_spell = track(np.full(3000, 2500), every_s=1, start="2021-06-15 06:01", at=(10, 70))
    areas = analysed(cloud, dense_spell).ranges.set_index(["method", "level"])["area_km2"]
    for level in (50, 95):
        circle = -2 * np.pi * np.log(1 - level / 100)
        assert areas["mcp", level] == pytest.approx(circle, rel=0.08)
        assert areas["kernel", level] == pytest.approx(circle * (1 + 4000 ** (-1 / 3)), rel=0.06)


def journey(*legs, scatter_km=8, seed=0):
    """Nights from (days, place) legs: a stay if the place is the last one's, else a commute."""
    rng, places, here = np.random.default_rng(seed), [], legs[0][1]
    for days, place in legs:
        noise = scatter_km * (rng.normal(size=days) + 1j * rng.normal(size=days))
        places += list(np.linspace(here, place, days + 1)[1:] + noise)
        here = place
    return places


def phases_of(places, **options):
    phases = analysed(nightly(places, **options)).phases
    return [(phase[0], leg, n) for phase, leg, n in phases[["phase", "leg", "n_days"]].to_numpy()]


@pytest.mark.parametrize(
    ("legs", "expected"),
    [
        (
            [(20, 0), (6, 900), (25, 900), (7, 0), (20, 0)],
            [("c", "outbound", 6), ("f", "away", 25), ("c", "return", 7)],
        ),
        ([(20, 0), (4, 500), (4, 0), (20, 0)], [("c", "outbound", 4), ("c", "return", 4)]),
        (
            [(20, 0), (4, 600), (9, 600), (5, 1400), (50, 1400)],
            [("c", "outbound", 4), ("f", "outbound", 9), ("c", "outbound", 5), ("f", "away", 50)],
        ),
        ([(8, 900), (6, 0), (60, 0)], [("f", "away", 8), ("c", "return", 6)]),
        ([(30, 0), (5, 700)], [("c", "outbound", 5)]),
        (
            [(20, 0), (3, 450), (2, 450), (3, 900), (20, 900)],
            [("c", "outbound", 8), ("f", "away", 20)],
        ),
        ([(60, 0)], []),
    ],
    ids=[
        "foray",
        "loop",
        "migration with a stopover",
        "begins away",
        "ends on the way",
        "bad weather",
        "stays home",
    ],
)
def test_the_phases_of_journeys(legs, expected):
    assert phases_of(journey(*legs)) == expected


@pytest.mark.parametrize("seed", range(8))
def test_roosts_that_shift_far_within_the_foraging_area_are_not_commuting(seed):
    places = np.array(journey((30, 0), (8, 1400), (40, 1400), (12, 0), (30, 0), seed=seed))
    places[38:77] += journey((39, 0), scatter_km=20, seed=seed + 100)
    found = phases_of(places, wander_km=30)
    assert [phase[:2] for phase in found] == [("c", "outbound"), ("f", "away"), ("c", "return")]
    assert [found[0][2], found[2][2]] == pytest.approx([8, 12], abs=1)


def test_a_walkers_migration_is_found_at_its_own_scale():
    deer = nightly(journey((40, 0), (6, 40), (30, 40), scatter_km=0.4), wander_km=0.7)
    assert analysed(deer, flying=False).phases["n_days"].tolist() == [6, 30]


def test_users_can_give_their_own_core_or_phases():
    study = mb.read(nightly(journey((20, 0), (3, 300), (5, 300), (3, 0), (9, 0))))
    assert mb.analyse(study, core=shapely.box(5, 40, 20, 50)).forays.empty
    own = pd.DataFrame(
        {
            "animal": "a",
            "phase": ["Commuting", "foraging"],
            "start": ["2021-03-05", "2021-03-08"],
            "end": ["2021-03-07", "2021-03-09"],
        }
    )
    assert mb.analyse(study, phases=own).phases[["phase", "n_days"]].to_numpy().tolist() == [
        ["commuting", 3],
        ["foraging", 2],
    ]
    with pytest.raises(mb.InputError, match="'b' is not among"):
        mb.analyse(study, phases=own.assign(animal="b"))


def test_planted_stops_meals_and_phases_are_recovered_at_1_and_at_10_minutes():
    found = {}
    for every_s in (60, 600):
        simulated = mb.simulate_study(
            4, 50, seed=31, forays=3, fix_interval_s=every_s, burst_interval_s=every_s
        )
        results = mb.analyse(tracked(simulated))
        stops = mb.find_eating(results.stops, simulated.bursts)
        assert (
            min(*matched(stops, simulated.stops), *matched(meals(stops), meals(simulated.stops)))
            >= 0.95
        )
        assert phase_errors(results.phases, simulated.phases).max() <= 1
        assert (results.rejected["reason"] == "impossible movement").sum() >= 0.9 * simulated.fixes[
            "outlier"
        ].sum()
        found[every_s] = (
            len(stops),
            len(meals(stops)),
            results.days["standard_distance_m"].sum(),
            results.days["flight_s"].sum(),
        )
    assert found[60] == pytest.approx(found[600], rel=0.03)


def test_meals_are_recovered_through_a_trained_model(tmp_path):
    simulated = mb.simulate_study(5, 25, seed=32, labels=500)
    paths, study = simulated.write(tmp_path), mb.read(tmp_path)
    results = mb.analyse(study, mb.train(mb.label_bursts(study, paths["labels"]), validate=False))
    assert min(matched(meals(results.stops), meals(simulated.stops))) >= 0.95
    assert (
        results.days["n_eating_events"].sum()
        == results.sites.query("kind == 'feeding'")["n_visits"].sum()
    )
    assert results.sites.query("kind == 'feeding'")["n_animals"].max() > 1


def test_a_long_stay_at_a_migrations_end_does_not_become_home():
    assert phases_of(journey((20, 0), (5, 1000), (400, 1000))) == [
        ("c", "outbound", 5),
        ("f", "away", 400),
    ]


def test_a_track_that_ends_early_on_the_way_home():
    found = phases_of(journey((40, 0), (14, 3500), (30, 3500), (3, 2750)))
    assert [leg for _, leg, _ in found] == ["outbound", "away", "return"]


def test_a_journey_that_the_tag_missed_is_in_no_phase():
    frame = nightly(journey((30, 0), (6, 900), (20, 900), (6, 0), (60, 0)))
    day = np.arange(len(frame)) // 12
    results = analysed(frame[~((day >= 30) & (day < 38)) & ~((day >= 48) & (day < 90))])
    assert results.phases[["phase", "n_days"]].to_numpy().tolist() == [["foraging", 10]]
    assert results.forays["returned"].all()


def test_a_sparse_tracks_one_full_day_sets_neither_its_home_nor_its_typical_day():
    east = np.where((np.arange(120) > 50) & (np.arange(120) <= 70), 86_000, 0)
    east = east + np.random.default_rng(0).normal(0, 1000, 120)
    seconds = np.append(np.arange(120) * 86_400, 50 * 86_400 + 36_000)
    results = analysed(track(np.append(east, 86_000), every_s=seconds), timezone="UTC")
    assert len(results.forays) == 1
    assert results.ranges.query("method == 'core'")["area_km2"].item() == pytest.approx(78, abs=1)
    assert "from its start" not in results.summary()
    assert "stops" not in results.summary()
