# The figures are those printed in Tavangari and Kolfati, 2026 (Dynamic Prompt Mixture Networks).
title: "DPMN, table 3: ablations on MMLU"
notes:
  - The paper does not say which model gave these figures, and they are unverified.
rows:
  full DPMN:
    options: { strategy: dpmn }
    paper: { booststep_mmlu: 76.5 }
  no marginalization:
    options: { strategy: dpmn, marginalize: false }
    paper: { booststep_mmlu: 71.2 }
  fixed lambda:
    options: { strategy: dpmn, router: fixed, mix: 0.5 }
    paper: { booststep_mmlu: 72.8 }
  no self-generated data:
    options: { strategy: dpmn, router: human_only }
    paper: { booststep_mmlu: 68.4 }
  no human data:
    options: { strategy: dpmn, router: self_only }
    paper: { booststep_mmlu: 63.7 }
  random lambda:
    options: { strategy: dpmn, router: random }
    paper: { booststep_mmlu: 69.1 }
  similarity lambda:
    options: { strategy: dpmn, router: similarity }
    paper: { booststep_mmlu: 73.4 }
