# Both papers, on the real data. config/README.md explains every key.
format: 2
seed: 0
audits: true  # `snakemake audits` runs the further papers in resources/papers

studies:
  detection: &detection
    title: Detecting COVID-19 from a blood count
    paper: detection
    cohort:
      source: einstein
      outcome: SARS-Cov-2 exam result
      positive: positive
      rename:
        Patient age quantile: Age quantile
        Red blood Cells: RBC
        Mean corpuscular hemoglobin concentration (MCHC): MCHC
        Mean corpuscular hemoglobin (MCH): MCH
        Mean corpuscular volume (MCV): MCV
        Red blood cell distribution width (RDW): RDW
        Serum Glucose: Serum glucose
        Proteina C reativa mg/dL: CRP
      # The paper's Table 1. No threshold on missing values gives these 16, so they are listed.
      features: [Age quantile, Hematocrit, Hemoglobin, Platelets, RBC, Lymphocytes, MCHC,
                 Leukocytes, Basophils, MCH, Eosinophils, MCV, Monocytes, RDW, Serum glucose, CRP]
      min_features: 3
    families:
      # The values are z-scores already, and the paper doesn't scale them.
      hmcbcg: &hmcbcg
        chain: [impute, resample]
        k_max: 5
        tuning: {agents: 50, iterations: 30}
      baselines:
        chain: [impute, resample]
        tune_threshold: false
      recommended:
        protocols: [leak_free]
        schemes: [5-fold]
    schemes: [70-30, 60-40, 5-fold]
    repeats: 10
    protocols:
      published:
      leak_free:
      published_shuffled: {schemes: [5-fold], repeats: 5}
      leak_free_shuffled: {schemes: [5-fold], repeats: 5}
    headline: KNE-k5
    subgroups: {Age quantile: [5, 10, 15]}

  severity: &severity
    title: Classifying COVID-19 severity, at the paper's size
    paper: severity
    cohort: &ictcf
      source: ictcf
      outcome: Morbidity
      positive: [Severe, Critically ill]
      negative: [Mild, Regular]
      leave_out: [Control, Suspected]
      patient: Patient
      rename: {NEP: NEU%, LYP: LY%, MOP: MONO%, EOP: EOS%, BAP: BA%, NE: NEU, MO: MONO, EO: EOS,
               HGB: HB, RDWCV: RDW, RDWSD: RDW-SD, PLCT: PCT, PLCR: P-LCR}
      ratios:
        N/L: [NEU, LY]
        P/L: [PLT, LY%]  # Only the percentage fits the paper's Table 2.
      features: [Gender, Age, WBC, NEU%, LY%, MONO%, EOS%, BA%, NEU, LY, MONO, EOS, BA, RBC, HB, HCT,
                 MCH, MCV, MCHC, RDW, RDW-SD, MPV, PLT, PCT, PDW, P-LCR, N/L, P/L]
    draw: {positive: 21, negative: 30}
    steps: &unit_range
      scale: {kind: range}
    families:
      rf_svm:
        subsets:
          Six: [Age, LY%, LY, N/L, NEU%, P/L]
        tuning: {agents: 20, iterations: 50}
      baselines: &plain
        tune_threshold: false
      recommended: &honest_folds
        protocols: [leak_free]
        schemes: [10-fold]
    schemes: [10-fold, external]
    repeats: 20
    repeats_per_job: 20
    protocols:
      published:
      leak_free:
      published_shuffled: {repeats: 10}
      leak_free_shuffled: {repeats: 10}
    headline: RF-SMA-SVM

  severity_full:
    title: Classifying COVID-19 severity, on all the iCTCF patients
    cohort:
      <<: *ictcf
      external: {column: Hospital, values: HUST-Liyuan Hospital}
    steps: *unit_range
    families:
      rf_svm: &sma_and_grid
        optimizers: [sma, grid]
        all_features: false
        top: 0
      baselines: *plain
      recommended: *honest_folds
    schemes: [10-fold, external]
    repeats: 1
    protocols:
      leak_free:
    headline: RF-SMA-SVM
    subgroups: {Gender: null, Age: [50, 65]}

  # The studies below run only when they are named, as in `snakemake san_raffaele --cores 2`.

  san_raffaele:
    title: Detecting COVID-19 in a larger cohort, in raw units
    default: false
    cohort:
      source: san_raffaele
      outcome: target
      positive: 1
      features: [Sex, Age, WBC, RBC, HGB, HCT, MCV, MCH, MCHC, PLT1, NE, LY, MO, EO, BA, NET, LYT,
                 MOT, EOT, BAT]
    families:
      recommended:
      hmcbcg:
      rf_svm: *sma_and_grid
      baselines: *plain
    schemes: [5-fold]
    repeats: 2
    repeats_per_job: 1
    protocols:
      leak_free:
    headline: recommended
    subgroups: {Sex: null, Age: [50, 70]}

  detection_gap:
    <<: *detection
    title: Where the detection paper's score comes from
    default: false
    families: {hmcbcg: *hmcbcg}
    schemes: [5-fold]
    repeats: 3
    subgroups: []
    # The split moves one step at a time, and the choices that the paper leaves unstated are varied.
    leak_by_leak: true
    vary:
      steps.resample.enn_rule: [all, mode]
      families.hmcbcg.bag_rows: [null, 50, 25]
      families.hmcbcg.dsel_overlap: [false, true]
    protocols:
      published:
      leak_free:
      # These matter less, and are changed one at a time.
      dsel_fifth: {split_after: all, change: {families.hmcbcg.dsel_share: 0.2}}
      dsel_half: {split_after: all, change: {families.hmcbcg.dsel_share: 0.5}}
      k_3: {split_after: all, change: {families.hmcbcg.neighbors: 3}}
      k_15: {split_after: all, change: {families.hmcbcg.neighbors: 15}}
      training_fitness: {split_after: all, change: {families.hmcbcg.tuning.folds: 1}}

  severity_gap:
    <<: *severity
    title: Where the severity paper's score comes from
    default: false
    families:
      rf_svm: {optimizers: [sma], all_features: false}
    schemes: [10-fold]
    leak_by_leak: true
    vary:
      families.rf_svm.retune: [true, false]
      steps.select.tuning.folds: [5, 10]
    protocols:
      published:
      leak_free:

  ictcf_grades:
    title: The four grades of COVID-19, from a blood count
    default: false
    cohort:
      <<: *ictcf
      positive: []
      negative: []
      grades: [Mild, Regular, Severe, Critically ill]
    families:
      recommended:
      baselines: {classifiers: [LR, XGBoost]}
    compare:
      Age and sex: {features: [Age, Gender]}

  pbc:
    title: Death within five years in primary biliary cholangitis
    default: false
    cohort:
      source:
        path: clinical/pbc.csv
        sha256: 797ea9b6abfec34297ef07f361a2e0bfdd90c3c2def180adf8547ea30e75b613
        url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/survival/pbc.csv
        credit: Patients of the Mayo Clinic, Dickson et al. 1989.
      outcome: status
      positive: 2
      negative: 0
      competing: 1  # a transplant
      time: time
      time_unit: days
      horizon: 1826
      rename: {age: Age, sex: Sex, ascites: Ascites, hepato: Hepatomegaly, spiders: Spider naevi,
               edema: Oedema, bili: Bilirubin, chol: Cholesterol, albumin: Albumin,
               copper: Urine copper, alk.phos: Alkaline phosphatase, ast: AST,
               trig: Triglycerides, platelet: Platelets, protime: Prothrombin time}
      # The trial's arm and the stage at biopsy are left out.
      features: [Age, Sex, Ascites, Hepatomegaly, Spider naevi, Oedema, Bilirubin, Cholesterol,
                 Albumin, Urine copper, Alkaline phosphatase, AST, Triglycerides, Platelets,
                 Prothrombin time]
    families:
      recommended:
      bedside:
      cox:
      baselines: {classifiers: [LR, XGBoost]}
    compare:
      Age and sex: {features: [Age, Sex]}
      Bilirubin: {score: Bilirubin}
