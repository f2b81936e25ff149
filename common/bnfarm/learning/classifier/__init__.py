"""A network that predicts one target well.

The target is a parent of every variable, and each may have one more: a tree-augmented naive Bayes
graph (Friedman, Geiger and Goldszmidt 1997). Its probabilities are not the data's frequencies,
which would count correlated variables many times over. They come from a logistic model with a term
for each variable and for each arc of the tree, which such a network can hold exactly (Roos and
others 2005). Each module builds on those above it:

    minimize   L-BFGS, without BLAS
    terms      the terms of the logistic model, as sums of shapes with Gaussian priors
    logistic   fitting them, and how much each deserves to be shrunk
    tree       which pairs of variables to join
    joint      the network that has these predictions and the data's marginals
    learner    all of these in turn
"""
