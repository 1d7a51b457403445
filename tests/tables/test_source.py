import zipfile

import pytest

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.tables import copy_source, find_files, limits


def folder(path, *names):
    for name in names:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(name)
    return path


def archive(path, *names, content=None):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name in names:
            file.writestr(name, content or name)
    return path


def names(path):
    return sorted(file.name for file in path.iterdir())


@pytest.mark.parametrize("make", [folder, archive])
@pytest.mark.parametrize(
    "given",
    [
        ["train.csv", "test.csv", "notes.pdf", "old/train.csv"],
        ["game/train.csv", "game/test.csv", "__MACOSX/game/._train.csv"],
        ["train/train.csv", "test/test.csv"],
    ],
)
def test_copies_the_tables_beside_train(tmp_path, make, given):
    copy_source(make(tmp_path / "source", *given), tmp_path / "raw")
    assert names(tmp_path / "raw") == ["test.csv", "train.csv"]
    assert (tmp_path / "raw/train.csv").read_text() == given[0]


def test_copies_of_read_only_files_are_writable(tmp_path):
    (folder(tmp_path / "source", "train.csv") / "train.csv").chmod(0o444)
    copy_source(tmp_path / "source", tmp_path / "raw")
    assert (tmp_path / "raw/train.csv").stat().st_mode & 0o200


def test_overwrites_nothing_and_then_copies_nothing(tmp_path):
    raw = folder(tmp_path / "raw", "train.csv")
    copy_source(raw, raw)
    with pytest.raises(OutfoldError, match=r"train\.csv exists and differs"):
        copy_source(archive(tmp_path / "new.zip", "test.csv", "train.csv", content="new"), raw)
    assert names(raw) == ["train.csv"]
    assert (raw / "train.csv").read_text() == "train.csv"


@pytest.mark.parametrize("member", ["../train.csv", "a/../../train.csv", "..\\train.csv"])
def test_no_member_lands_outside(tmp_path, member):
    with pytest.raises(OutfoldError, match="outside"):
        copy_source(archive(tmp_path / "bad.zip", "test.csv", member), tmp_path / "data/raw")
    assert names(tmp_path) == ["bad.zip"]


def test_a_damaged_member_leaves_nothing(tmp_path):
    path = archive(tmp_path / "bad.zip", "test.csv", "train.csv")
    data = bytearray(path.read_bytes())
    data[data.index(b"PK\x01\x02") - 5] ^= 0xFF
    path.write_bytes(data)
    with pytest.raises(OutfoldError, match="download it again"):
        copy_source(path, tmp_path / "data/raw")
    assert names(tmp_path) == ["bad.zip"]


def test_refuses_a_zip_that_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1000)
    with pytest.raises(OutfoldError, match="unpacks to more than"):
        copy_source(archive(tmp_path / "big.zip", "train.csv", content="0" * 10**6), tmp_path / "raw")


@pytest.mark.parametrize(
    "given",
    [
        ["TRAIN.CSV", "Test.csv", "SampleSubmission.csv", "train_extra.csv"],
        ["train.csv.zip", "test.csv.gz", "gender_submission.csv", "latest.csv"],
        ["application_train.parquet", "application_test.parquet", "sample-submission.xlsx"],
        ["TrainingData.tsv", "testData.tsv", "test_submission.csv"],
    ],
)
def test_finds_files_by_their_usual_names(tmp_path, given):
    files = find_files(folder(tmp_path, *given), DataConfig())
    assert [files.train.name, files.test.name, files.sample.name] == given[:3]


def test_doubt_is_settled_by_a_key(tmp_path):
    folder(tmp_path, "train_a.csv", "train_b.csv", "test.csv")
    with pytest.raises(OutfoldError, match=r"several train files.*data\.train"):
        find_files(tmp_path, DataConfig())
    with pytest.raises(OutfoldError, match=r"data\.train is \"train_c\.csv\".*did you mean"):
        find_files(tmp_path, DataConfig(train="train_c.csv"))
    files = find_files(tmp_path, DataConfig(train="train_b.csv"))
    assert (files.train.name, files.sample) == ("train_b.csv", None)
