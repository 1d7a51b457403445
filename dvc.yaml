# Written by `outfold init`. Settings belong in params.yaml.
stages:
  fingerprint:
    cmd: outfold-stage fingerprint
    always_changed: true
    outs:
      - artifacts/fingerprint
  prepare:
    cmd: outfold-stage prepare
    params:
      - format
      - seed
      - metric
      - data
      - validation
    deps:
      - data/raw
      - artifacts/fingerprint/code.txt
      - artifacts/fingerprint/user_code.txt
    outs:
      - artifacts/prepare
  features:
    cmd: outfold-stage features
    params:
      - seed
      - metric
      - budget
      - features
    deps:
      - artifacts/prepare
      - artifacts/fingerprint/code.txt
      - artifacts/fingerprint/user_code.txt
    outs:
      - artifacts/features
  tune:
    cmd: outfold-stage tune
    params:
      - metric
      - budget
      - models
      - tune
    deps:
      - artifacts/prepare
      - artifacts/features
      - artifacts/fingerprint/code.txt
      - artifacts/fingerprint/user_code.txt
      - artifacts/fingerprint/sweeps.txt
    outs:
      - artifacts/tune
  train:
    cmd: outfold-stage train
    params:
      - budget
      - models
    deps:
      - artifacts/prepare
      - artifacts/features
      - artifacts/tune
      - artifacts/fingerprint/code.txt
      - artifacts/fingerprint/user_code.txt
    outs:
      - artifacts/train
  blend:
    cmd: outfold-stage blend
    params:
      - seed
      - metric
      - budget
      - models
      - blend
      - submission
    deps:
      - artifacts/prepare
      - artifacts/features
      - artifacts/train
      - artifacts/fingerprint/code.txt
      - artifacts/fingerprint/user_code.txt
      - artifacts/fingerprint/library.txt
    outs:
      - artifacts/blend
  submit:
    cmd: outfold-stage submit
    params:
      - metric
      - submission
    deps:
      - artifacts/prepare
      - artifacts/blend
      - artifacts/fingerprint/code.txt
      - artifacts/fingerprint/user_code.txt
    outs:
      - artifacts/submit
      - submission.csv
    metrics:
      - {metrics.json: {cache: false}}
  report:
    cmd: outfold-stage report
    params:
      - seed
      - metric
      - budget
      - submission
    deps:
      - artifacts/prepare
      - artifacts/features
      - artifacts/tune
      - artifacts/train
      - artifacts/blend
      - artifacts/submit
      - metrics.json
      - artifacts/fingerprint/code.txt
      - artifacts/fingerprint/user_code.txt
      - artifacts/fingerprint/library.txt
    outs:
      - artifacts/report
      - report.html
plots:
  - artifacts/report/leaderboard.csv: {template: bar_horizontal, x: score, y: model, title: Score of each model}
  - artifacts/report/folds.csv: {template: linear, x: fold, y: score, title: Score on each fold}
  - artifacts/report/calibration.csv: {template: linear, x: predicted, y: actual, title: Actual against predicted}
  - artifacts/report/importance.csv: {template: bar_horizontal_sorted, x: share, y: feature, title: Feature importance}
