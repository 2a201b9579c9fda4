# The figures are those printed in the revised BoostStep paper (arXiv 2501.03226), read in a third party's copy.
title: "BoostStep, table 6: who gets examples in the tree search"
model: gpt-4o
judge: gpt-4o-mini
rows:
  0-shot:
    options: { strategy: zero_shot }
    paper: { amc12: 53.6, amc10_published: 55.8, math500: 73.4 }
  tree, no examples:
    options: { strategy: tree, reasoner_examples: false, critic_examples: false }
    paper: { amc12: 58.7, amc10_published: 59.0, math500: 77.8 }
  tree, reasoner:
    options: { strategy: tree, reasoner_examples: true, critic_examples: false }
    paper: { amc12: 64.4, amc10_published: 62.2, math500: 79.2 }
  tree, verifier:
    options: { strategy: tree, reasoner_examples: false, critic_examples: true }
    paper: { amc12: 61.6, amc10_published: 60.4, math500: 78.2 }
  tree, both:
    options: { strategy: tree, reasoner_examples: true, critic_examples: true }
    paper: { amc12: 65.2, amc10_published: 63.6, math500: 79.4 }
