import pytest

from outfold.config.data import DataConfig
from outfold.tables import load_competition
from outfold.task import Expects

EXPECTS = {
    "auc": Expects(target="classes", answer="probabilities"),
    "accuracy": Expects(target="classes", answer="labels"),
    "rmse": Expects(target="numbers", answer="values"),
    "qwk": Expects(target="ratings", answer="labels"),
    "map@2": Expects(target="classes", answer="ranking", top=2),
}
FILES = {
    "train": "id,x,y\n1,0.5,0\n2,1.5,1\n3,2.5,0\n",
    "test": "id,x\n4,3.5\n5,4.5\n",
    "sample_submission": "id,y\n4,0\n5,0\n",
}


@pytest.fixture
def load(tmp_path):
    """A tiny competition in which keywords replace files by their text, or remove them with None."""

    def load(metric="auc", config=None, test_file=None, **files):
        for name, text in (FILES | files).items():
            path = tmp_path / f"{name}.csv"
            path.unlink(missing_ok=True)
            if text is not None:
                path.write_text(text, encoding="utf-8")
        return load_competition(tmp_path, DataConfig(**config or {}), EXPECTS[metric], test_file=test_file)

    return load
