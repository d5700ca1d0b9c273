# The manual's worked example (docs/example.md): fit at one hospital, and validate at another.
format: 2
seed: 0

studies:
  union:
    title: Severe COVID-19 from a blood count, at Union Hospital
    cohort: &ictcf
      source: ictcf
      keep: {Hospital: HUST-Union Hospital}
      outcome: Morbidity
      positive: [Severe, Critically ill]
      negative: [Mild, Regular]
      leave_out: [Control, Suspected]
      patient: Patient
      rename: {NEP: NEU%, LYP: LY%, MOP: MONO%, EOP: EOS%, BAP: BA%, NE: NEU, MO: MONO, EO: EOS,
               HGB: HB, PLCT: PCT}
      ratios: {N/L: [NEU, LY]}
      # RDW, RDW-SD and P-LCR are often missing, and PDW mixes units, so those are left out.
      features: [Gender, Age, WBC, NEU%, LY%, MONO%, EOS%, BA%, NEU, LY, MONO, EOS, BA, RBC, HB, HCT,
                 MCH, MCV, MCHC, MPV, PLT, PCT, N/L]
    families:
      recommended:
      bedside:
    compare:
      Age and sex: {features: [Age, Gender]}
      Age, sex and NLR: {features: [Age, Gender, N/L]}
      NLR: {score: NEU / LY}
      Best single test: {best_test: true}
    panel:
      always: [Age, Gender]
    thresholds: [0.2, 0.3]
    subgroups: {Gender: null, Age: [50, 65]}

  # This is here for its cohort.csv, which stands in for the second hospital's own export.
  liyuan:
    default: false
    cohort:
      <<: *ictcf
      keep: {Hospital: HUST-Liyuan Hospital}
