import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import cuelens as cl
from cuelens.papers import authors_data as source

# From an independent implementation, where it differs from print or the papers give fewer digits.
RECOMPUTED = {
    "task: optimal decreasing rate": "6.82",
    "score: linear trend, F": "11.186",
    "score: group, F": "2.487",
    "score: group x linear trend, F": ".075",
    "percent optimal: linear trend, F": "11.82",
    "weights: card x trial (quadratic), F": "13.17",
    "weights: card x source x trial (quadratic), F": "5.91",
    "r(u, w): card 3, people significant": "20",
    "r(u, w): card 1, rank correlation with the score": ".75",
    "r(u, w): card 2, rank correlation with the score": "-.43",
    "r(u, w): card 3, rank correlation with the score": ".20",
}
SIMULATED = {
    "24 trials, no errors: percent identified": 87,
    "24 trials, 10% errors: percent identified": 68,
    "40 trials: percent identified": 91.6,
    "96 trials: percent false alarms": 18.5,
    "96 trials: percent placed within 2 trials": 24,
    "96 trials: percent of switches detected": 74,
    "96 trials: percent spurious single fits": 25,
}


@pytest.fixture(scope="module")
def claims(published):
    return cl.reproduce(published / "WPT.rda").claims.set_index("claim")


def test_every_recomputed_figure_comes_out_to_its_last_digit(claims):
    for claim, text in RECOMPUTED.items():
        assert round(claims.at[claim, "ours"], len(text.partition(".")[2])) == float(text), claim
    assert dict(claims["ours"][list(SIMULATED)]) == pytest.approx(SIMULATED, abs=2)


def test_what_should_agree_with_print_does_and_the_rest_is_explained(claims):
    assert claims.index.is_unique
    assert claims["ours"].notna().sum() >= 120 and set(claims["status"]) == {"agrees", "differs", "not public"}
    agreeing = claims.dropna(subset="ours").filter(
        regex=r"block \d|^rate: [ac]|U$|Bayesian|MANOVA|mean$|weights: card( x source| x trial \(linear\))?, ", axis=0
    )
    assert len(agreeing) > 35 and (agreeing["status"] == "agrees").all()
    assert (claims.filter(like="Table 4", axis=0)["status"] == "agrees").sum() == 8
    assert (
        not claims["note"].str.contains("probably differ").any() and claims.query("status == 'differs'")["note"].all()
    )


def test_other_data_give_other_numbers(study):
    claims = cl.reproduce(study.select(group="control"), runs=100).claims.set_index("claim")
    assert claims.at["coin flip: BIC", "ours"] == pytest.approx(2 * 1600 * 0.693147)
    assert claims.at["rate: Mann-Whitney U", "status"] == "not computed"


def test_the_file_is_downloaded_once_and_checked(tmp_path, monkeypatch):
    (tmp_path / "WPT.rda").write_bytes(b"trials")
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    digest = hashlib.sha256(b"trials").hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/WPT.rda"
        with pytest.raises(cl.InputError, match="hash differs"):
            source.download(url, "0" * 64)
        path = source.download(url, digest)
        server.shutdown()
    assert source.download(url, digest).read_bytes() == b"trials"
    path.unlink()
    with pytest.raises(cl.InputError, match=r"could not be fetched.*--data"):
        source.download(url, digest)
