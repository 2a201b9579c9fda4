# The figures are those printed in the revised BoostStep paper (arXiv 2501.03226), read in a third party's copy.
title: "BoostStep, table 3: the nearest example and the fourth nearest"
model: gpt-4o
judge: gpt-4o-mini
rows:
  0-shot:
    options: { strategy: zero_shot }
    paper: { math500_level5: 50.7, amc12: 53.6, amc10_published: 55.8 }
  few-shot, nearest:
    options: { strategy: few_shot, rank: 1 }
    paper: { math500_level5: 52.2, amc12: 56.5, amc10_published: 56.7 }
  few-shot, fourth:
    options: { strategy: few_shot, rank: 4 }
    paper: { math500_level5: 46.3, amc12: 52.2, amc10_published: 53.7 }
  BoostStep, nearest:
    options: { strategy: booststep, threshold: 0, rank: 1 }
    paper: { math500_level5: 56.0, amc12: 62.3, amc10_published: 60.4 }
  BoostStep, fourth:
    options: { strategy: booststep, threshold: 0, rank: 4 }
    paper: { math500_level5: 52.2, amc12: 61.6, amc10_published: 58.1 }
