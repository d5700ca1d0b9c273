citation: >-
  Wu et al. 2021, "An effective machine learning approach for identifying non-severe and severe
  coronavirus disease 2019 patients in a rural Chinese population",
  doi:10.1109/ACCESS.2021.3067311
metric: accuracy
metrics: [accuracy, mcc, sensitivity, specificity]
setting: in iCTCF
caveat: >-
  These are other patients. The paper's 51 are private, so this reimplementation uses the public
  iCTCF cohort, and a gap between its figures and ours may be due to the patients. The paper
  chooses its features once, on all patients, and then cross-validates.
oddities:
  - The STD in the paper's Table 4 (0.1245 for accuracy) is not the spread of its ten rows (0.006).
  - The paper's P/L fits its Table 2 only as platelets over the lymphocyte percentage, so ours is too.
labels:
  features: Table 1
  characteristics: Table 2
  subset_sizes: Table 3
  repeats: Table 4
  search_times: Table 5
  boxes: Figure 1
  ranking_bars: Figure 6
  optimizer_bars: Figure 7
  convergence: Figure 8
# The paper's text puts RF-SMA-SVM 2 points above RF-HHO-SVM, the runner-up, and 8 above SMA-SVM.
# It gives no figure for the other rivals, so they take the smallest gain that it allows, 2 points.
claims:
  - claim: RF-SMA-SVM reaches an accuracy of 90.1%
    scheme: 10-fold
    method: RF-SMA-SVM
  - claim: The paper's six features beat all 28
    scheme: 10-fold
    contrasts:
      - {method: Six-SMA-SVM, against: SMA-SVM, gain: 0.08}
  - claim: Selecting features with a forest helps
    scheme: 10-fold
    contrasts:
      - {method: RF-SMA-SVM, against: SMA-SVM, gain: 0.08}
  - claim: SMA beats the other optimisers and the grid
    scheme: 10-fold
    contrasts:
      - {method: RF-SMA-SVM, against: RF-HHO-SVM, gain: 0.02}
      - {method: RF-SMA-SVM, against: RF-MFO-SVM, gain: 0.02}
      - {method: RF-SMA-SVM, against: RF-PSO-SVM, gain: 0.02}
      - {method: RF-SMA-SVM, against: RF-Grid-SVM, gain: 0.02}
