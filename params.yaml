# The version of this file's format.
format: 1
# Decides the folds and every random choice.
seed: 0
# The competition's metric, such as auc, logloss, rmse or map@3, or the import path of your own.
metric: auc

data:
  # Columns to predict; empty to work them out from the files.
  target: []
  # The column that names a row; null to work it out.
  id: null
  # A column of row weights, for training and scoring.
  weight: null
  # A column whose rows stay in one fold, and within which candidates are ranked.
  group: null
  # A column that orders rows in time, so that folds validate on the future.
  time: null
  # The training file in data/raw; null to find it by name.
  train: null
  # The test file in data/raw; null to find it by name.
  test: null
  # The sample submission in data/raw; null to find it by name.
  sample: null
  # Kinds to use instead of the inferred ones, as column: number, category, date, text or code.
  kinds: {}
  # Columns that models do not see.
  drop: []
  # The encoding of text files, such as cp1250; null to detect it.
  encoding: null
  # The decimal mark, point or comma, for numbers such as 1,234 that fit both.
  decimal: null
  # day_first or month_first, for dates such as 01/02/2024 that fit both.
  date_order: null
  # The positive label of a binary target; null for 1, True, yes, the one that is no negation, or the later.
  positive: null
  # The labels of a rating in words, lowest first.
  ratings: []
  # Side tables to join, as name: {file, keys, parent, time, until, summaries}.
  tables: {weather: {file: null, keys: {origin: origin}, parent: null, time: reported, until: departure, summaries: [last]}, planes: {file: null, keys: {tailnum: tailnum}, parent: null, time: null, until: null, summaries: [count, last, mean, min, max]}}
  # A file in data/raw with more labelled rows, such as the data set behind a synthetic competition.
  original: null
  # The weight of each of those rows, where an average training row has 1.
  original_weight: 1.0

budget:
  # quick, standard or thorough: a fixed amount of work, with the same result on any number of cores.
  preset: standard
  # Seconds for the whole of `dvc repro`. If set, the work is sized to the clock and the preset is ignored.
  time_limit: 60.0
  # Fits that run at once; null takes as many as the cores and the memory allow.
  workers: null
  # cuda runs XGBoost, CatBoost and the MLP on a GPU.
  device: cpu
  # A Dask scheduler, such as tcp://host:8786, whose workers do the fits.
  cluster: null

validation:
  # auto (like the test set), kfold, stratified, grouped, forward, holdout, or another in docs/validation.md.
  scheme: auto
  # Number of folds; null means 8 under 3,000 rows, 5 under 30,000, 4 under a million, else 3; 3 for many targets.
  folds: null
  # How many times random folds are drawn; the scheme `repeated` reads 1 as 3.
  repeats: 1
  # Days (or units of a numeric data.time) left out before each forward window; null copies the gap before test.
  gap: null
  # Share of the rows that the scheme `holdout` validates.
  holdout: 0.2
  # Your own column of fold labels; rows where it is empty or -1 are only trained on.
  column: null
  # Share of the rows hidden from all training, search and tuning, and scored once to audit cv; 0 for none.
  sealed: 0.0

features:
  # Add the usual steps for each kind of column: date parts, pieces of codes, counts and target means.
  automatic: true
  # Screen thousands of keys, ratios and statistics, and prune weak columns, where cv agrees.
  search: true
  # Give some models on auto other columns: none of the target means, or many more means and ratios.
  variety: true
  # Your own steps, such as {step: target_mean, keys: [[city, age]]}. See docs/steps.md.
  steps: []
  # Columns that steps may read but that no model sees.
  hide: []
  # Further feature sets by name, for models that ask for them: {wide: {steps: [...], hide: [...]}}.
  sets: {}
  # Train regressions on the log, sqrt, box_cox, yeo_johnson or rank_gauss of the target.
  target_transform: null

# With `use: auto` the budget decides if and how often a model runs; true always runs it. See docs/models.md.
models:
  lightgbm: {use: auto, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  linear: {use: auto, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  mlp: {use: auto, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  catboost: {use: auto, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  extra_trees: {use: auto, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  kernel: {use: auto, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  xgboost: {use: auto, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  svm: {use: auto, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  knn: {use: auto, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  random_forest: {use: false, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  elastic_net: {use: false, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  lda: {use: false, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  naive_bayes: {use: false, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  bagging: {use: false, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  adaboost: {use: false, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  gradient_boosting: {use: false, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}
  decision_tree: {use: false, params: {}, space: {}, features: default, seeds: 1, refit: auto, balance: false, pseudo_labels: 0.0}

tune:
  # Trials in all, shared among the models by what each gains from tuning; null follows the budget.
  trials: null
  # Trials that Optuna proposes at a time. Raise it for many cores or a cluster.
  batch: 4

blend:
  # auto, best_single, voting, average, rank_average, log_average, hill_climb or stacking.
  method: auto
  # Models to leave out of every blend, by name or by a pattern such as "catboost*".
  exclude: []
  # Model name to weight, for average, rank_average and log_average; unlisted models get none. Empty: equal.
  weights: {}
  # How hard stacking pulls towards equal weights; the pull fades as rows grow.
  shrinkage: 3.0
  # Models to stack on top, a list for each level, such as [[lightgbm, linear]]. Empty: weights alone.
  levels: []
  # Give the models in `levels` the original features as well.
  with_features: false
  # Members that hill_climb adds, with replacement.
  climb_steps: 50
  # Resampled climbs to average; 1 climbs once, on the rows as they are.
  climb_bags: 20
  # Let hill_climb subtract members too.
  climb_negative: false

submission:
  # Fit the metric's rule: a threshold, class priors, cut points, calibration, clipping or snapping.
  decision_rule: true
  # Keep a regression within the range of train's target (only above zero, when test lies in the future).
  clip: true
  # Move a regression to the nearest value that train's target takes; auto does so where it helps out of fold.
  snap: auto
  # The competition that `outfold submit` uploads to, as its address spells it.
  kaggle: null
