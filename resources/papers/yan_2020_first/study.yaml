title: Death from COVID-19, on first samples (Yan et al. 2020)
cohort:
  source:
    path: clinical/tongji-375.xlsx
    sha256: a9b4f468ca2d9d99fa5d943512d932b722797aba6ee1025cc1811c5b749c6cdf
    url: https://raw.githubusercontent.com/HAIRLAB/Pre_Surv_COVID_19/c5befb16fd9a7e5fc9d92a9afba83c3c3148600f/data/time_series_375_prerpocess_en.xlsx
    credit: &credit Patients of Tongji Hospital, Wuhan, Yan et al. 2020.
  external:
    source:
      path: clinical/tongji-test-110.xlsx
      sha256: 8fe296c0e778cc4485f4ea31d625f467398d2a0bb1f7eb41e001291c037192ef
      url: https://raw.githubusercontent.com/HAIRLAB/Pre_Surv_COVID_19/c5befb16fd9a7e5fc9d92a9afba83c3c3148600f/data/time_series_test_110_preprocess_en.xlsx
      credit: *credit
    separate_ids: true
  outcome: outcome
  positive: 1
  patient: PATIENT_ID
  time: Discharge time
  reshape: {when: RE_DATE, take: first, window: 24h}
  rename:
    Lactate dehydrogenase: LDH
    High sensitivity C-reactive protein: CRP
    (%)lymphocyte: Lymphocytes
  features: [LDH, CRP, Lymphocytes]
  confirm: [CRP]  # Far fewer of the test patients died, so their CRP is much lower.
pipelines:
  Rule:
    score: LDH >= 365 or (CRP >= 41.2 and Lymphocytes <= 14.7)
schemes: [5-fold, external]
repeats: 1
protocols:
  leak_free:
