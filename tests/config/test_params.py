import pytest
from projects import command, make_project, run, stored
from ruamel.yaml import YAML

from outfold.config.params import load_config, parse_config, with_assignments
from outfold.config.writing import params_text
from outfold.errors import OutfoldError

LEAST = "metric: auc\nmodels:\n  linear: {}\n"


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "params.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(tmp_path / "params.yaml")

    return load


SAME = {
    "windows": LEAST.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": LEAST.encode("utf-16"),
    "numbers as text": LEAST + 'format: "1"\nseed: "0"\n',
    "an empty section": LEAST + "blend:\n  # method: voting\n",
    "a bare model": LEAST.replace(" {}", ""),
    "an empty list": LEAST + "features:\n  steps:\n  # - {step: log}\n",
    "empty params": LEAST.replace("{}", "{params: null}"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_reads_like_the_plain_file(load, content):
    assert load(content) == load(LEAST)


UNREADABLE = {
    "empty": ("", "holds no settings"),
    "tab": (LEAST + "blend:\n\tmethod: voting\n", "not valid YAML.*line 5"),
    "repeated key": (LEAST + "metric: rmse\n", "not valid YAML.*duplicate key"),
    "windows-1252": ((LEAST + "# é\n").encode("cp1252"), "UTF-8"),
    "code": (LEAST + "seed: !!python/object/apply:os.getpid []\n", "not valid YAML"),
    "no metric": (LEAST.replace("metric: auc\n", ""), "metric is missing"),
    "empty metric": (LEAST.replace(" auc", ""), "metric is missing"),
    "later format": (LEAST + "format: 2\n", "upgrade outfold"),
}


@pytest.mark.parametrize(("content", "message"), UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_file_is_named_with_its_fault(load, content, message):
    with pytest.raises(OutfoldError, match=f"(?s)params.yaml.*{message}"):
        load(content)


def steps(**step):
    return {"steps": [step]}


WRONG = {
    "section": ({"budgit": {"preset": "quick"}}, '"budgit"; did you mean budget'),
    "key": ({"blend": {"metod": "voting"}}, '"blend.metod"; did you mean method'),
    "empty key": ({"blend": {"metod": None}}, '"blend.metod"; did you mean method'),
    "model's key": ({"models": {"linear": {"seed": 2}}}, '"models.linear.seed"; did you mean seeds'),
    "choice": ({"budget": {"preset": "fast"}}, "budget.preset is 'fast'.*'quick'"),
    "range": ({"validation": {"folds": 1}}, "validation.folds is 1.*2"),
    "use": ({"models": {"linear": {"use": "maybe"}}}, "models.linear.use is 'maybe'.*auto"),
    "space": ({"models": {"linear": {"space": {"bends": {"low": 3, "high": 1}}}}}, "space.bends.*`low`"),
    "metric": ({"metric": "auk"}, '"auk".*auc'),
    "model": ({"models": {"lightgmb": {}}}, "lightgmb.*did you mean lightgbm"),
    "no model": ({"models": {"linear": {"use": False}}}, "none in use"),
    "estimator": ({"models": {"mine": {"estimator": "sklearn.svm.SVX"}}}, "sklearn.svm.SVX.*cannot be imported"),
    "set": ({"models": {"linear": {"features": "wide"}}}, '"wide", no feature set'),
    "step": ({"features": steps(step="target_meen")}, '"target_meen"; did you mean target_mean'),
    "option": ({"features": steps(step="log", colums=["debt"])}, '"colums"; did you mean columns'),
    "column": ({"features": steps(step="log", columns=["dept"])}, '"dept".*did you mean debt'),
    "key's column": ({"features": steps(step="target_mean", keys=[["brunch"]])}, '"brunch".*did you mean branch'),
    "step in a set": ({"features": {"sets": {"wide": steps(step="lgo")}}}, '"lgo"; did you mean log'),
    "column in a set": ({"features": {"sets": {"wide": steps(step="log", columns=["dept"])}}}, '"dept".*debt'),
    "hidden column": ({"features": {"hide": ["nose"]}}, '"nose".*did you mean noise'),
    "dropped column": ({"data": {"drop": ["nose"]}}, '"nose".*did you mean noise'),
}


@pytest.mark.parametrize(("settings", "message"), WRONG.values(), ids=WRONG)
def test_a_wrong_setting_is_refused_before_any_fit(tmp_path, settings, message):
    project = make_project(tmp_path, **settings)
    with pytest.raises(OutfoldError, match=f"^params.yaml: .*{message}"):
        run(project)
    assert not stored(project)
    assert not project.submission.exists()


def test_the_command_says_it_in_one_line_that_cannot_steer_the_terminal(tmp_path):
    done = command(make_project(tmp_path, **{"\x1b[2J": 1}).root, "outfold", "run")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert done.stderr.startswith(r'Error: params.yaml: there is no key "\x1b[2J"')


@pytest.mark.parametrize("name", ["no", "null", "007", "1e3", "2021-01-01", "a: b", "#x", "[x]", "x\ny", " x", "é"])
def test_names_stay_text_in_the_written_file(load, name):
    data = {"target": [name], "id": name, "kinds": {name: "text"}}
    config = parse_config({"metric": "auc", "data": data, "models": {name: {"family": "linear"}}})
    assert load(params_text(config)) == config


def test_the_written_file_has_every_key_for_dvc_to_set(load):
    config = load(LEAST)
    written, whole = YAML(typ="safe").load(params_text(config)), config.model_dump(mode="json")
    assert written | {"models": None} == whole | {"models": None}


def test_a_stage_cannot_read_a_section_that_it_does_not_declare(load):
    narrowed = load(LEAST).only(("metric",))
    assert narrowed.metric == "auc"
    with pytest.raises(AttributeError):
        _ = narrowed.seed


def test_assignments_reach_into_sections():
    changed = with_assignments({"data": {"id": "a"}}, ["data.drop=[b, c]", "seed=3"])
    assert changed == {"data": {"id": "a", "drop": ["b", "c"]}, "seed": 3}
    for wrong in ("seed", "seed.low=1", "seed.low.er=1", "data.drop=[b"):
        with pytest.raises(OutfoldError, match=r"sets no key|not YAML"):
            with_assignments({"seed": 0}, [wrong])
