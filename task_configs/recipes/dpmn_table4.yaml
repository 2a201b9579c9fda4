# The figures are those printed in Tavangari and Kolfati, 2026 (Dynamic Prompt Mixture Networks).
title: "DPMN, table 4: the prompting rows on harder benchmarks"
notes:
  - The paper does not say which model gave these figures, and they are unverified.
  - It used 15 problems of AIME 2023, of which 41.3% is no whole number. This has all 30.
rows:
  vanilla few-shot:
    options: { strategy: vanilla_few_shot }
    paper: { booststep_bbh: 42.3, theoremqa: 31.5, aime23: 26.7 }
  CoT:
    options: { strategy: zero_shot }
    paper: { booststep_bbh: 48.7, theoremqa: 36.2, aime23: 33.3 }
  self-consistency:
    options: { strategy: self_consistency }
    paper: { booststep_bbh: 51.2, theoremqa: 38.9, aime23: 35.6 }
  DPMN:
    options: { strategy: dpmn }
    paper: { booststep_bbh: 56.3, theoremqa: 44.8, aime23: 41.3 }
