"""Every number of `classify`, `compare_strategies`, `predict_responses`, `classify_least_squares`, `find_switches`."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from guards import expected
from guards.expected import check_table, check_tests
from guards.studies import (
    BOTH_CONVENTIONS,
    DECK,
    DESIGNS,
    KEYS,
    P_RAIN,
    analysed,
    by_person,
    groups_of,
    make_study,
    scored_trials,
    study_of,
)

import cuelens as cl

COUNTS = ["switches", "first_switch", "advances", "reversions", "between_clusters"]
MERGED = {"singleton": "simple", "single_cue": "simple"}


def table_1():
    """Patterns × Meeter et al.'s strategies: 1 for rain, −1 for sun and 0 for a guess. And each strategy's cluster."""
    a, b, c, d = np.array([[int(card) for card in pattern] for pattern in DECK]).T
    shown = a + b + c + d
    majority = np.sign(c + d - a - b)
    likelier = np.sign(np.array(list(P_RAIN.values())) - 0.5)
    rules = {
        "random": ("random", 0 * a),
        "strong_singleton": ("singleton", (d - a) * (shown == 1)),
        "singleton": ("singleton", majority * (shown == 1)),
        "singleton_prototypes": ("intermediate", majority * ((a + b == 0) | (c + d == 0))),
        "two_versus_one": ("intermediate", majority),
        "all_but_two_strong": ("optimal", likelier * (a + d < 2)),
        "perfect": ("optimal", likelier),
        "strong_sun": ("single_cue", 1 - 2 * a),
        "weak_sun": ("single_cue", 1 - 2 * b),
        "weak_rain": ("single_cue", 2 * c - 1),
        "strong_rain": ("single_cue", 2 * d - 1),
    }
    answers = pd.DataFrame({name: rule for name, (_, rule) in rules.items()}, index=list(DECK))
    return answers, {name: cluster for name, (cluster, _) in rules.items()}


ANSWERS, CLUSTER = table_1()


def sessions_of(study):
    return scored_trials(study).groupby(KEYS, sort=False)


def agreements(session):
    """Trials × strategies: 1 where the response follows the strategy, −1 where it breaks it, and otherwise 0."""
    side = session["response"].map({"sun": -1.0, "rain": 1.0}).fillna(0).to_numpy()
    return ANSWERS.loc[session["pattern"]].to_numpy() * side[:, None]


def best_strategy(agreement):
    over_random = np.log(1 + 0.9 * agreement).sum(axis=0).round(9)
    return ANSWERS.columns[over_random.argmax() if over_random.max() > 1 else 0]


@cache
def plain_windows(study):
    rows = []
    for (person, number), session in sessions_of(study):
        agreement = agreements(session)
        correct = session["correct"].to_numpy()
        for window, first in enumerate(range(0, len(session) - 23, 12), 1):
            strategy = best_strategy(agreement[first : first + 24])
            right = 24 * np.nanmean(correct[first : first + 24])
            rows.append((person, number, window, first + 1, first + 24, strategy, CLUSTER[strategy], right))
    table = pd.DataFrame(rows, columns=[*KEYS, "window", "start", "stop", "strategy", "cluster", "correct"])
    return table.assign(group=table["participant"].map(groups_of(study)))


@cache
def plain_ends(study):
    rows = []
    for (person, number), session in sessions_of(study):
        last = session.dropna(subset="response")["trial"].max()
        whole, end = best_strategy(agreements(session)), best_strategy(agreements(session)[last - 40 : last])
        rows.append((person, number, whole, CLUSTER[whole], end, CLUSTER[end]))
    return pd.DataFrame(rows, columns=[*KEYS, "strategy", "cluster", "end_strategy", "end_cluster"])


def test_windows_blocks_ends_and_shares():
    study = study_of("repeated sessions")
    result = analysed(cl.classify, "repeated sessions")
    windows = plain_windows(study)
    check_table(result.windows, windows.drop(columns=["window", "correct", "group"]), [*KEYS, "start"])
    check_table(result.ends, plain_ends(study), KEYS)
    check_table(result.sessions, plain_ends(study).drop(columns="cluster"), KEYS)

    run = ((windows["strategy"] != windows["strategy"].shift()) | (windows["window"] == 1)).cumsum()
    spans = dict.fromkeys([*KEYS, "start", "strategy", "cluster"], "first") | {"stop": "last"}
    blocks = windows.groupby(run).agg(spans)[run.value_counts().sort_index() > 1]
    check_table(result.blocks, blocks, [*KEYS, "start"])

    middle = (windows["start"] + 11.5).rename("trial")
    shares = pd.crosstab([windows["group"], middle], windows["cluster"], normalize="index")
    check_table(result.shares, shares.reset_index().rename_axis(columns=None), ["group", "trial"])


def test_the_kinds_and_the_counts_of_switches():
    result = analysed(cl.classify, "repeated sessions")
    switches = result.switches
    rain_less_sun = np.array([rain - sun for sun, rain in DECK.values()])
    worth = rain_less_sun @ ANSWERS
    gain = switches["after"].map(worth) - switches["before"].map(worth)
    assert list(switches["kind"]) == list(np.sign(gain).map({-1: "reversion", 0: "level", 1: "advance"}))
    crosses = switches["before"].map(CLUSTER) != switches["after"].map(CLUSTER)
    assert list(switches["between_clusters"]) == list(crosses)

    kinds = switches[KEYS].assign(switches=1, advances=gain > 0, reversions=gain < 0, between_clusters=crosses)
    counts = result.ends[KEYS].merge(kinds.groupby(KEYS, as_index=False).sum(), how="left").fillna(0)
    counts = counts.join(switches.groupby(KEYS)["trial"].min().rename("first_switch"), on=KEYS)
    check_table(result.counts, counts, KEYS)
    check_table(result.sessions, counts[[*KEYS, "first_switch", "switches"]], KEYS)


def test_the_gradual_count_is_that_of_the_persons_own_fitted_learner():
    study = study_of("two groups")
    sessions = analysed(cl.classify, "two groups").sessions.set_index("participant")
    p_rain = analysed(cl.fit, "two groups", scaling="individual").trials["p_second"]
    trials = study.trials.assign(p_rain=p_rain).query("group == 'control'")
    copies = trials.merge(pd.DataFrame({"copy": range(100)}), how="cross")
    says_rain = np.random.default_rng(0).random(len(copies)) < copies["p_rain"]
    response = pd.Series(np.where(says_rain, "rain", "sun")).where(copies["response"].notna())
    simulated = cl.Study(study.task, copies.assign(session=copies["copy"], response=response), study.participants)
    counts = cl.classify(simulated).counts.groupby("participant")["switches"]
    sessions = sessions.loc[counts.mean().index]
    assert list(sessions["gradual_switches"]) == pytest.approx(list(counts.mean()), abs=0.6)
    assert sessions["gradual_low"].mean() == pytest.approx(counts.quantile(0.025).mean(), abs=0.45)
    assert sessions["gradual_high"].mean() == pytest.approx(counts.quantile(0.975).mean(), abs=0.45)


def trends(windows, as_published):
    rows = {}
    for group, members in windows.groupby("group"):
        for cluster in set(members["cluster"]):
            uses = members.assign(used=members["cluster"] == cluster)
            if as_published:
                users = uses.groupby("window", as_index=False)["used"].sum()
                row = expected.regression(users["used"], users[["window"]])["window"]
            else:
                people = [person for _, person in uses.groupby("participant")]
                slopes = [np.polyfit(person["window"], person["used"].astype(float), 1)[0] for person in people]
                row = expected.one_sample(slopes, method="t test of each person's slope")
            rows[f"{cluster} strategies, {group}: window"] = row
    return rows


def explanations(windows, groups, as_published):
    rows = {}
    for strategy, users in windows.groupby("strategy"):
        correct = by_person(users, "correct")
        shown = groups[correct.index]
        tests = expected.between_groups(f"correct with {strategy}", correct, shown, pooled=as_published)
        rows |= {label: row for label, row in tests.items() if row is not expected.UNTESTED}
    rows = expected.holm(rows)
    for group, members in windows.groupby("group"):
        people = by_person(members, ["correct", "predicted"])
        if abs(people["correct"].mean() - people["predicted"].mean()) > 1e-9:
            rows[f"correct vs predicted, {group}"] = expected.paired(people["correct"], people["predicted"])

    predictors = pd.get_dummies(windows["group"], prefix="group", prefix_sep=" ", drop_first=True)
    predictors["window"] = windows["window"]
    predictors["errors of the strategy"] = 24 - windows["predicted"]
    slopes = expected.regression(24 - windows["correct"], predictors, None if as_published else windows["participant"])
    return rows | ({f"errors: {name}": row for name, row in slopes.items()} or {"errors": expected.UNTESTED})


@pytest.mark.parametrize(("design", "as_published"), BOTH_CONVENTIONS)
def test_every_number_about_strategies_and_groups(design, as_published):
    study = study_of(design)
    groups = groups_of(study)
    classified = analysed(cl.classify, design)
    result = cl.compare_strategies(classified, reference="control", as_published=as_published)
    sessions = classified.counts.merge(classified.sessions[[*KEYS, "gradual_switches"]])
    check_table(result.sessions, sessions, KEYS)
    counts = sessions.join(groups, on="participant").melt([*KEYS, "group"], var_name="measure")
    check_table(result.counts, expected.means_over_people(counts, ["measure", "group"], "value"), ["measure", "group"])

    windows = plain_windows(study).replace({"cluster": MERGED})
    cells = ["group", "strategy"]
    check_table(result.performance, expected.means_over_people(windows, cells, "correct"), cells)
    of_controls = windows[windows["group"] == "control"].groupby("strategy")["correct"].mean()
    predicted = windows.assign(predicted=windows["strategy"].map(of_controls)).dropna()
    check_table(result.predicted, by_person(predicted, ["correct", "predicted"]).reset_index(), ["participant"])

    rows = trends(windows, as_published) | explanations(predicted, groups, as_published)
    for name in COUNTS:
        rows |= expected.between_and_within(name, sessions, groups, pooled=as_published)
    by_window = {}
    if groups.nunique() > 1:
        ends = plain_ends(study).join(groups, on="participant").replace({"end_cluster": MERGED})
        rows["end cluster: group"] = expected.chi_squared(ends, "end_cluster", as_published)
        for (start, stop), window in windows.groupby(["start", "stop"]):
            row = expected.chi_squared(window, "cluster", as_published)
            by_window[f"cluster, trials {start} to {stop}: group"] = row
    check_tests(result.tests, rows)

    # Holm's correction is of the p values that the permutations happened to give.
    given = result.window_tests.dropna(subset="p").set_index("test")[["p"]].to_dict("index")
    for label, row in expected.holm(given).items():
        by_window[label] |= {"p_holm": row["p_holm"]}
    check_tests(result.window_tests, by_window)


def test_as_published_a_named_condition_takes_each_session_for_a_person():
    classified = analysed(cl.classify, "repeated sessions")
    sessions = classified.counts.merge(study_of("repeated sessions").trials[[*KEYS, "group", "drug"]].drop_duplicates())
    terms = expected.linear_model(sessions["switches"], sessions[["group", "drug"]])
    tests = cl.compare_strategies(classified, within="drug", as_published=True).tests
    rows = {f"switches: {term}": row for term, row in terms.items() if term}
    check_tests(tests[tests["test"].str.startswith("switches")], rows)


def gamma(predictions, rain):
    """Over every pair of a trial answered "rain" and one answered "sun"."""
    pairs = np.sign(np.subtract.outer(predictions[rain == 1], predictions[rain == 0]).round(9))
    return np.nansum(pairs) / np.nansum(abs(pairs))


def from_strategy(source, session):
    """The answer to each of `session`'s patterns by the strategy of the 20 trials before it in `source`."""
    agreement = agreements(source)
    predictions = np.full(len(session), np.nan)
    for row, pattern in enumerate(session["pattern"][20:], 20):
        predictions[row] = ANSWERS.at[pattern, best_strategy(agreement[row - 20 : row])]
    return predictions


def test_every_gamma_by_counting_pairs():
    study = make_study({"control": (2, 0.3)})  # so that the other person is known
    first, second = (session for _, session in sessions_of(study))
    rows = []
    for session, other in [(first, second), (second, first)]:
        signals = session[["response", "outcome"]].apply(lambda column: column.map({"sun": 0.0, "rain": 1.0}))
        own = from_strategy(session, session)
        predictors = {"strategy": own, "other_person": from_strategy(other, session)}
        predictors["first_half"] = np.where(session["trial"] <= 100, own, np.nan)
        predictors["second_half"] = np.where(session["trial"] > 100, own, np.nan)
        for signal, values in signals.items():
            names = {f"last_{signal}": 1, f"{signal}_average_50": 0.5, f"{signal}_average_25": 0.25}
            for name, weight in names.items():
                average = values.groupby(session["pattern"]).ewm(alpha=weight, ignore_na=True).mean().droplevel(0)
                predictors[name] = average.sort_index().groupby(session["pattern"]).shift().to_numpy()
        rain = signals["response"].where(session["trial"] > 20).to_numpy()
        rows.append({name: gamma(values, rain) for name, values in predictors.items()})
    gammas = pd.DataFrame(rows, index=study.participants["participant"])
    check_table(cl.predict_responses(study).sessions, gammas.reset_index(), ["participant"])
    published = (gammas + 1) / 2
    check_table(cl.predict_responses(study, as_published=True).sessions, published.reset_index(), ["participant"])


@pytest.mark.parametrize("as_published", [False, True])
def test_every_test_of_the_gammas(as_published):
    result = analysed(cl.predict_responses, "repeated sessions", as_published=as_published)
    people = result.sessions.drop(columns="session").groupby("participant").mean()
    check_table(result.means, expected.means(people.melt(var_name="predictor"), ["predictor"], "value"), ["predictor"])
    rows = {"gamma: second_half vs first_half": expected.paired(people["second_half"], people["first_half"])}
    for name in ("strategy", "other_person"):
        rows[f"gamma: {name} vs chance"] = expected.one_sample(people[name], 0.5 if as_published else 0)
    for name in people.columns.drop(["strategy", "first_half", "second_half"]):
        rows[f"gamma: strategy vs {name}"] = expected.paired(people["strategy"], people[name])
    check_tests(result.tests, rows)


@pytest.mark.parametrize(("design", "block", "tolerance"), [("three groups", 200, 0.1), ("two groups", 100, 0.07)])
def test_every_number_of_least_squares(design, block, tolerance):
    one_cue = ["strong_sun", "weak_sun", "weak_rain", "strong_rain"]
    p_rain = (ANSWERS[["singleton", *one_cue, "perfect"]].rename(columns={"perfect": "multi_cue"}) + 1) / 2
    p_rain["multi_match"] = pd.Series(P_RAIN)
    trials = scored_trials(study_of(design)).dropna(subset="response")
    rows = {}
    for unit, answers in trials.groupby([*KEYS, "group", (trials["trial"] - 1) // block + 1]):
        rain = (answers["response"] == "rain").groupby(answers["pattern"])
        errors = p_rain.mul(rain.size(), axis=0).sub(rain.sum(), axis=0)
        rows[unit] = (errors**2).sum() / (rain.size() ** 2).sum()
    scores = pd.DataFrame(rows).T.rename_axis([*KEYS, "group", "block"]).round(12)
    strategy = scores.idxmin(axis=1).where(scores.min(axis=1) < tolerance, "none")
    kind = strategy.replace(one_cue, "one-cue").str.replace("_", "-")
    table = scores.assign(score=scores.min(axis=1), strategy=strategy, kind=kind).reset_index()

    result = cl.classify_least_squares(study_of(design), block=block, tolerance=tolerance)
    check_table(result.sessions, table, [*KEYS, "block"])
    check_tests(result.tests, {"kind of strategy: group": expected.chi_squared(table, "kind")})


def forward_backward(session, consistency, switch_rates, start):
    """The probability of each strategy on each trial, the expected switches, and the log-likelihood."""
    likelihoods = 0.5 + (consistency - 0.5) * agreements(session)
    stay = np.eye(len(start))
    moves = [(1 - rate) * stay + rate * (1 - stay) / (len(start) - 1) for rate in switch_rates]
    forward = [start * likelihoods[0]]
    backward = [np.ones(len(start))]
    for trial in range(1, len(session)):
        forward.append(forward[-1] @ moves[trial] * likelihoods[trial])
        backward.insert(0, moves[-trial] @ (likelihoods[-trial] * backward[0]))
    forward, backward = np.array(forward), np.array(backward)
    total = forward[-1].sum()
    stayed = (1 - switch_rates[1:]) * (forward[:-1] * likelihoods[1:] * backward[1:]).sum(axis=1) / total
    never = start @ likelihoods.prod(axis=0) * np.prod(1 - switch_rates[1:]) / total
    return forward * backward / total, {"expected_switches": np.sum(1 - stayed), "p_switch": 1 - never}


def test_the_posterior_of_strategies_follows_from_the_parameters_that_are_shown():
    study = study_of("two groups")
    result = analysed(cl.find_switches, "two groups")
    parameters = result.parameters.set_index("group")
    pace = np.repeat(result.pace["pace"].to_numpy(), result.pace["stop"] - result.pace["start"] + 1)
    posteriors, rows = [], []
    for (person, _), session in sessions_of(study):
        group = parameters.loc[session["group"].iloc[0]]
        start = group["start_" + ANSWERS.columns].to_numpy(float)
        posterior, row = forward_backward(session, group["consistency"], group["switch_rate"] * pace, start)
        posteriors.append(posterior)
        rows.append(row | {"participant": person})
    assert np.allclose(result.posterior[ANSWERS.columns], np.vstack(posteriors), atol=1e-6)
    check_table(result.sessions, pd.DataFrame(rows), ["participant"])
    assert parameters.at["control", "consistency"] > parameters.at["patient", "consistency"]


@pytest.mark.parametrize("design", list(DESIGNS)[:4])
def test_every_test_of_the_expected_switches(design):
    # The tests count up to each last response, and refit the model, which moves the counts a little.
    trials = study_of(design).trials.query("trial <= 100")
    study = cl.read(trials.assign(response=trials["response"].fillna("sun")))
    result = cl.find_switches(study)
    rows = expected.between_and_within("expected_switches", result.sessions, groups_of(study))
    check_tests(result.tests, rows, tolerance=1e-3)
