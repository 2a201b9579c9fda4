# The figures are those printed in Zhang et al., 2025 (arXiv 2501.03226).
title: "BoostStep, table 4: how the bank is split into steps"
model: gpt-4o
judge: gpt-4o-mini
notes:
  - The authors' sentence-split bank is not published. PRM800K's own steps stand in for it.
rows:
  grammatical separation:
    options: { strategy: booststep, bank: prm800k }
    paper: { amc12: 56.5, amc10_published: 58.1, math500: 74.8 }
  reasoning content:
    options: { strategy: booststep, bank: paper }
    paper: { amc12: 63.0, amc10_published: 60.4, math500: 76.4 }
