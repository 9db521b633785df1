"""Prints the values that the tests compare with: python generate.py > hmmlearn.json"""

import json

import hmmlearn
import numpy as np
from hmmlearn.hmm import GaussianHMM


def describe(model, variance):
    chain = {"Initial": model.startprob_.tolist(), "Transitions": model.transmat_.ravel().tolist()}
    return {"Chain": chain, "Means": model.means_.ravel().tolist(), "Variance": variance}


def case(name, states, dim, lengths, variance, pseudocount, seed, steps=5):
    rng = np.random.default_rng(seed)
    model = GaussianHMM(
        states, "diag", params="stm", init_params="", n_iter=steps, tol=-np.inf,
        startprob_prior=1 + pseudocount, transmat_prior=1 + pseudocount,
    )
    model.n_features = dim
    model.startprob_ = rng.dirichlet(np.full(states, 3))
    model.transmat_ = rng.dirichlet(np.full(states, 3), states)
    model.means_ = rng.normal(size=(states, dim)).round(2)
    model.covars_ = np.full((states, dim), variance)
    sequences = [(model.sample(n, random_state=seed + n)[0] + 0.2).round(2) for n in lengths]
    first, joined = sequences[0], np.concatenate(sequences)
    path_density, path = model.decode(first)
    result = {
        "Name": name, "Steps": steps, "Pseudocount": pseudocount,
        "Sequences": [s.tolist() for s in sequences], "Start": describe(model, variance),
        "LogLikelihood": model.score(first), "Posteriors": model.predict_proba(first).ravel().tolist(),
        "Path": path.tolist(), "PathLogDensity": path_density,
    }
    model.fit(joined, lengths)
    return result | {"Fitted": describe(model, variance), "FittedLogLikelihood": model.score(joined, lengths)}


print(json.dumps({"Version": hmmlearn.__version__, "Cases": [
    case("one sequence", 3, 2, [25], 0.5, 0, 1),
    case("several sequences with a prior", 3, 4, [12, 1, 20], 1.0, 0.5, 2),
    case("a likelihood below the range of float64", 2, 3, [220], 2.0, 0, 3),
]}))
