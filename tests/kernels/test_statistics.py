import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import gpu_panel as gp
import naive
from gpu_panel_kernels import sort, statistics, tails
from gpu_panel_kernels.arrays import to_host
from gpu_panel_kernels.comparisons import CASE, REFERENCE, Comparisons
from gpu_panel_kernels.exact import KsTable
from support import real, scores, two_groups

TESTS = ["t", "student", "u", "ks"]
ALL = [*TESTS, "jm"]
rng = np.random.default_rng


def assert_equals_scipy(criterion, found, case, reference):
    expected = np.array([naive.two_sample(criterion, a, b) for a, b in zip(case, reference, strict=True)])
    if criterion in ("u", "ks"):  # exactly, but that SciPy 1.18 leaves the rounding of a subtraction in D
        np.testing.assert_allclose(found["statistic"], expected[:, 0], rtol=0, atol=1e-15)
    np.testing.assert_allclose(found["statistic"], expected[:, 0], rtol=1e-9, atol=1e-11)
    np.testing.assert_allclose(found["p_value"], expected[:, 1], rtol=1e-9)


@pytest.mark.parametrize("criterion", TESTS)
@pytest.mark.parametrize("name", ["golub_leukemia", "covid_peptide_array", "singh_prostate", "bader_ad_csf_proteomics"])
def test_real_sets_equal_scipy(name, criterion):
    data = real(name)
    case = data.y == max(data.y)
    usable = np.minimum(*((~np.isnan(data.values[:, side])).sum(axis=1) for side in (case, ~case))) > 1
    some = np.flatnonzero(usable & (np.fmax.reduce(data.X) > np.fmin.reduce(data.X)))[:: len(data.features) // 150]
    assert_equals_scipy(
        criterion, scores(data, criterion).iloc[some], data.values[some][:, case], data.values[some][:, ~case]
    )


values = st.one_of(
    st.integers(-3, 3).map(float), st.integers(-(10**6), 10**6).map(lambda v: v / 1024), st.just(math.nan)
)
groups = st.lists(values, min_size=2, max_size=12)


@settings(max_examples=120)
@given(groups, groups, st.sampled_from([np.float32, np.float64]))
def test_ties_gaps_constants_and_tiny_groups(device, case, reference, dtype):
    a, b = (np.array(v, dtype) for v in (case, reference))
    found = gp.rank(two_groups(a, b), criteria=ALL, missing="impute", device=device).set_index("criterion")
    seen_a, seen_b = a[~np.isnan(a)], b[~np.isnan(b)]
    assert found.loc[TESTS, "p_value"].between(0, 1).all() and np.isfinite(found.loc[TESTS, "log10_p"]).all()
    for criterion in TESTS:
        if min(len(seen_a), len(seen_b)) == 0 or len({*seen_a, *seen_b}) == 1:
            assert found.loc[criterion, "p_value"] == 1
        elif criterion in ("u", "ks") or (min(len(seen_a), len(seen_b)) > 1 and np.ptp(seen_a) + np.ptp(seen_b) > 0):
            assert_equals_scipy(criterion, found.loc[[criterion]], [a], [b])


@pytest.mark.parametrize("count", [1, 2, 3, 8, 9, 70])
def test_many_comparisons_from_one_sort(xp, count):
    x = rng(0).normal(size=(70, 90)).round(1)
    x[:20] = rng(1).normal(size=(20, 90))
    x[10:30][rng(2).random((20, 90)) < 0.1] = np.nan
    member = rng(3).integers(0, 3, (count, 90)).astype(np.uint8)
    block = statistics.Block(statistics.Chunk(xp.asarray(x)), Comparisons(member, xp), KsTable(xp))
    bar = xp.full(count, -np.inf)
    tests = {"t": statistics.t_test(block, bar, pooled=False), "u": statistics.u_test(block, bar)}
    for criterion, found in (tests | {"ks": statistics.ks_test(block, bar)}).items():
        for c in {0, count - 1}:
            table = {"statistic": to_host(found.statistic)[c], "p_value": np.exp(to_host(found.log_p)[c])}
            assert_equals_scipy(criterion, table, x[:, member[c] == CASE], x[:, member[c] == REFERENCE])


@given(st.lists(st.floats(width=32, allow_infinity=False) | values, min_size=1), st.sampled_from(["f4", "f8"]))
def test_the_order_is_stable_and_marks_where_equal_values_end(row, dtype):
    x = np.array([*row, math.nan, *row], dtype)
    order = x.argsort(kind="stable")
    ends = np.append(x[order][1:] != x[order][:-1], True)
    np.testing.assert_array_equal(sort.sort_features(x[None]).entries[0], order | ends * sort.RUN_END)


def test_values_that_differ_in_their_last_bits_are_still_sorted():
    x = np.random.default_rng(0).integers(-20, 20, (5, 30)) * 2.0**-50 + np.array([[1], [-1], [0], [1], [1]])
    x[2, :9], x[3, :4], x[4] = np.tile([0.0, -0.0, 0.0], 3), np.nan, np.arange(30)
    expected = stats.mannwhitneyu(x[:, :12], x[:, 12:], axis=1, nan_policy="omit").statistic
    np.testing.assert_array_equal(scores(two_groups(x[:, :12], x[:, 12:]), "u")["statistic"], expected)


def test_one_features_ties_leave_anothers_exact_p(device):
    data = two_groups([[0, 1, 2, 3, 9], [1, 1, 2, 2, 3]], [[4, 5, 6, 7, 8, 10, 11], [1, 2, 2, 3, 3, 4, 4]])
    found = scores(data, "u", device=device)
    assert found["statistic"].iloc[0] == 5
    assert found["p_value"].iloc[0] == pytest.approx(2 * 19 / math.comb(12, 5), rel=1e-12)  # 19 orders give U <= 5


@pytest.mark.parametrize(("size", "method"), [(49, "exact"), (50, "asymptotic")])
def test_u_is_exact_under_fifty(size, method):
    a, b = rng(0).normal(1, 1, size), rng(1).normal(size=20)
    expected = stats.mannwhitneyu(a, b, method=method).pvalue
    assert scores(two_groups(a, b), "u")["p_value"].item() == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("criterion", TESTS)
def test_missing_values_are_not_ranked_as_large(device, criterion):
    half = [1, 2, np.nan, np.nan]
    assert scores(two_groups(half, half), criterion, device=device)["p_value"].item() == 1


@pytest.mark.parametrize("criterion", ALL)
def test_well_separated_features_still_rank_in_order(device, criterion):
    noise = rng(0).normal(size=(2, 1200))
    data = two_groups(noise[0] + np.array([[2.0], [3], [4], [5], [5.5]]), np.tile(noise[1], (5, 1)))
    found = scores(data, criterion, device=device)
    assert found["rank"].tolist() == [5, 4, 3, 2, 1]
    if criterion != "jm":
        assert found["p_value"].iloc[-1] == 0
        assert np.isfinite(found["log10_p"]).all() and (np.diff(found["log10_p"]) < 0).all()


def test_ks_is_exact_after_underflow():
    found = scores(two_groups(np.arange(1200) + 5000.0, np.arange(1200.0)), "ks")
    assert found["log10_p"].item() == pytest.approx(math.log10(2) - math.log10(math.comb(2400, 1200)), rel=1e-12)


def test_ks_turns_asymptotic_only_for_large_unequal_groups():
    a, b = rng(0).normal(0.1, 1, 1500), rng(1).normal(size=1501)
    for reference, tolerance in ((b[:1500], 1e-9), (b, 0.05)):
        expected = stats.ks_2samp(a, reference, method="exact").pvalue
        assert scores(two_groups(a, reference), "ks")["p_value"].item() == pytest.approx(expected, rel=tolerance)


def test_ks_breaks_ties_on_u():
    data = two_groups([[0, 7, 8, 9], [3.5, 7, 8, 9]], [[1, 2, 3, 4], [1, 2, 3, 4]])
    found = scores(data, "ks")
    assert found["statistic"].nunique() == 1 and found["rank"].tolist() == [2, 1]


def test_twenty_thousand_samples(device):
    a, b = rng(0).normal(0.03, 1, (3, 12_000)).round(2), rng(1).normal(size=(3, 9_000)).round(2)
    for criterion in ("t", "u"):
        assert_equals_scipy(criterion, scores(two_groups(a, b), criterion, device=device), a, b)
    distances = stats.ks_2samp(a, b, axis=1, method="asymp").statistic
    np.testing.assert_allclose(scores(two_groups(a, b), "ks", device=device)["statistic"], distances, rtol=1e-12)


def test_jm_follows_its_formula_and_ranks_past_saturation(device):
    a, b = rng(0).normal([[1], [0], [50], [60]], [[1], [3], [1], [1]], (4, 30)), rng(1).normal(size=(4, 25))
    found = scores(two_groups(a, b), "jm", device=device)
    distances = np.array([naive.bhattacharyya(*pair) for pair in zip(a, b, strict=True)])
    np.testing.assert_allclose(found["statistic"], 2 * (1 - np.exp(-distances)), rtol=1e-12)
    assert found["rank"].tolist() == stats.rankdata(-distances).tolist() and found["p_value"].isna().all()


def test_jm_floors_the_variance_of_nearly_empty_features():
    assert scores(real("cervical_mirna_counts"), "jm")["statistic"].max() < 2


@pytest.mark.parametrize("criterion", ALL)
def test_constant_features_rank_last_and_split_constants_first(device, criterion):
    steps = rng(0).normal(size=(20, 2))
    case = np.vstack([np.full((1, 9), 0.1), rng(1).normal(9, 1, (1, 9)), np.repeat(steps[:, :1], 9, axis=1)])
    reference = np.vstack([np.full((1, 7), 0.1), rng(2).normal(size=(1, 7)), np.repeat(steps[:, 1:], 7, axis=1)])
    found = scores(two_groups(case, reference), criterion, device=device)
    assert found["rank"].tolist()[:2] == [22, 21] and not found["statistic"].isna().any()
    assert criterion == "jm" or found["p_value"].iloc[0] == 1


@pytest.mark.parametrize("criterion", ALL)
def test_a_feature_seen_in_under_half_of_a_group_ranks_last(criterion):
    case, reference = rng(0).normal([[50], [50], [0]], 1, (3, 10)), rng(1).normal(size=(3, 10))
    case[0, 4:] = case[1, 5:] = np.nan
    assert scores(two_groups(case, reference), criterion)["rank"].tolist() == [3, 1, 2]


def test_float64_is_not_rounded_and_variances_survive_a_large_mean(device):
    a, b = 1e8 + rng(0).normal(1e-3, 1e-3, (5, 30)), 1e8 + rng(1).normal(0, 1e-3, (5, 30))
    for criterion in TESTS:
        assert_equals_scipy(criterion, scores(two_groups(a, b), criterion, device=device), a - 1e8, b - 1e8)


def test_q_values_are_benjamini_hochberg_within_a_contrast(device):
    table = gp.rank(gp.simulate(45, 200, 3), criteria=["t", "u"], device=device)
    for _, rows in table.groupby(["criterion", "contrast"]):
        np.testing.assert_allclose(rows["q_value"], stats.false_discovery_control(rows["p_value"]), rtol=1e-12)


@given(st.floats(1e-4, 30), st.floats(1, 30_000))
def test_tails_equal_scipy(t, df):
    assert tails.t_log_p(t, df) == pytest.approx(math.log(2 * stats.t.sf(t, df)), abs=1e-9)
    assert tails.normal_log_p(10 * t) == pytest.approx(math.log(2) + special.log_ndtr(-10 * t), abs=1e-10)
    assert tails.kolmogorov_log_p(t / 4) == pytest.approx(math.log(special.kolmogorov(t / 4)), abs=1e-9)
