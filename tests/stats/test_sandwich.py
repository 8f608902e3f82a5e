import numpy as np
import pytest
from scipy import stats

from cuelens.stats.sandwich import Sandwich


def least_squares(model, values, person):
    slopes = np.linalg.lstsq(model, values)[0]
    rows = [person == index for index in np.unique(person)]
    scores = np.array([model[each].T @ (values - model @ slopes)[each] for each in rows])
    information = np.array([model[each].T @ model[each] for each in rows])
    return Sandwich(slopes, scores, information, len(rows) - 1)


def unbalanced():
    """Fourteen people with two to five rows each."""
    person = np.repeat(np.arange(14), 2 + np.arange(14) % 4)
    row = np.arange(len(person))
    model = np.column_stack([np.ones(len(row)), person < 4, np.cos(row), np.sin(person)])
    return model, np.sin(row**2) + np.cos(3 * person) + np.cos(row), person


def test_two_means_get_welchs_t():
    values = np.random.default_rng(0).normal(size=25) * np.repeat([3, 1], [9, 16])
    model = np.column_stack([np.ones(25), np.arange(25) < 9])
    test = least_squares(model, values, np.arange(25)).test(np.array([[0, 1.0]]))
    assert test.statistic == pytest.approx(stats.ttest_ind(values[:9], values[9:], equal_var=False).statistic)
    assert test.df1 == pytest.approx((1 / 9 + 1 / 16) ** 2 / (1 / 9**2 / 8 + 1 / 16**2 / 15))


def test_t_and_f_are_those_of_club_sandwich():
    """The values are from R's clubSandwich 0.5.8, on `lm`: coef_test and Wald_test, with vcov = "CR2" and "HTZ"."""
    sandwich = least_squares(*unbalanced())
    t = sandwich.test(np.eye(4)[[1]])
    assert (t.standard_error, t.df1, t.p) == pytest.approx((0.6868666, 4.993111, 0.7348678), rel=1e-6)
    f = sandwich.test(np.eye(4)[1:])
    assert (f.statistic, f.df2, f.p) == pytest.approx((8.564918, 5.480335, 0.01681015), rel=1e-6)


def test_someone_who_alone_settles_a_slope_is_not_taken_to_be_free_of_error():
    values = np.append(3, np.linspace(-0.1, 0.1, 15))
    model = np.column_stack([np.ones(16), np.arange(16) == 0])
    test = least_squares(model, values, np.arange(16)).test(np.array([[0, 1.0]]))
    assert test.standard_error > 1  # the model's SD of one person


def test_people_who_do_not_differ_give_no_test():
    assert not least_squares(np.ones((6, 1)), np.ones(6), np.arange(6)).test(np.ones((1, 1))).was_run
