citation: Hasan et al. 2020, doi:10.1109/ACCESS.2020.2989857
caveat: >-
  The pipeline was read from the authors' released code
  (kamruleee51/Diabetes-Prediction-Using-ML-Classifiers, cb186350) and not from the paper's text,
  so these findings are about that code. Before any split, it drops the rows that have an outlier,
  and fills each zero with the mean of the patient's own outcome class. We try a random 10 of its
  grid's 270 combinations in each split.
claims:
  - {claim: XGBoost reaches an AUC of 0.946, method: XGBoost, metric: auc, value: 0.946}
