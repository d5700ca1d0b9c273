citation: >-
  Wu et al. 2021, "A novel combined dynamic ensemble selection model for imbalanced data to detect
  COVID-19 from complete blood count", doi:10.1016/j.cmpb.2021.106444
metric: g_mean
# The paper's AUC appears to come from hard labels, so it stands beside auc_labels.
metrics: [accuracy, f1, g_mean, auc_labels]
caveat: >-
  This is a reimplementation from the paper's text, on the paper's own patients. The paper
  resamples before it splits, so many of its test rows are interpolations of training rows, and
  the rows that are hardest to classify have already been deleted.
oddities:
  - In the paper's Table 3, the mean AUCs of KNU and DESKNN equal their accuracies in all ten cells.
  - The paper's Tables 5 and 9 give different accuracy and F1 for the same KNU model.
  - The paper's AUC is nearly its G-mean throughout, as it would be if computed from hard labels.
labels:
  features: Table 1
  pools_70-30: Table 3
  pools_60-40: Table 4
  pools_5-fold: Table 5
  pool_tests_70-30: Table 6
  pool_tests_60-40: Table 7
  pool_tests_5-fold: Table 8
  comparison: Table 9
  previous_work: Table 10
  baseline_tests: Table 11
  violins: Figure 1
  correlations: Figure 2
  chains: Figure 3
  pool_bars_70-30: Figure 4
  pool_bars_60-40: Figure 5
  pool_bars_5-fold: Figure 6
  roc: Figure 7
claims:
  - claim: KNORA-E reaches a G-mean of 99.78% on a 70-30 split
    scheme: 70-30
    method: KNE-k5
  - claim: KNORA-E reaches a G-mean of 99.69% in 5-fold cross-validation
    scheme: 5-fold
    method: KNE-k5
  - claim: Adding clustered SVMs beats bagging alone
    scheme: 5-fold
    contrasts:
      - {method: KNE-k5, against: KNE-bagging}
      - {method: KNU-k5, against: KNU-bagging}
      - {method: DESKNN-k5, against: DESKNN-bagging}
  - claim: More clusters are better
    scheme: 5-fold
    contrasts:
      - {method: KNE-k5, against: KNE-k2}
      - {method: KNU-k5, against: KNU-k2}
      - {method: DESKNN-k5, against: DESKNN-k2}
  - claim: KNORA-E is the best selector
    scheme: 5-fold
    contrasts:
      - {method: KNE-k5, against: KNU-k5}
      - {method: KNE-k5, against: DESKNN-k5}
  - claim: Dynamic selection beats the five baselines
    scheme: 5-fold
    contrasts:
      - {method: KNE-k5, against: GBDT}
      - {method: KNE-k5, against: SVM}
      - {method: KNE-k5, against: RF}
      - {method: KNE-k5, against: LR}
      - {method: KNE-k5, against: XGBoost}
