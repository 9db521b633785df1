# Every setting of the trainer, at its default. A config needs only the keys
# that it changes. Most data needs no config, because the trainer chooses among
# the alternatives by cross-validation. docs/method.md explains the terms.
#
#     trainer train DATA -o BUNDLE --config FILE
#
# A slice is 5 frames at 25 fps, or 0.2 s.

# The same data, settings and seed give the same bundle.
seed: 1

# From video to trajectories, which are the paths of moving points. After a
# change here, the videos are decoded again.
features:
  # The number of pixels to which a picture is scaled, keeping its aspect ratio.
  # The default is 160x120. Raise it for small, distant people. The cost grows in
  # proportion.
  pixels: 19200
  # Analyse one frame in this many, from 1 to 5.
  step_frames: 2
  # The length of a trajectory in analysed frames, from 3 to 30.
  steps: 6
  # The most trajectories that begin in one analysed frame.
  seeds: 48
  # Subtract the camera's own motion from the motion in the picture.
  camera_motion: true

# From trajectories to words. A word is a typical value of a descriptor, found by
# clustering, and a vocabulary is the words of one descriptor.
vocabulary:
  # The descriptors that get a vocabulary each.
  descriptors: [shape, hog, hof, mbhx, mbhy]
  # The size of each vocabulary, from 2 to 1024. Memory grows with words times
  # components. The method pullback refuses sizes that need over 4 GiB of vectors.
  words: 48
  # Runs of k-means, of which the best is kept.
  starts: 1
  # Reduce each descriptor to this many whitened principal components, and append
  # the trajectory's position. With 0, descriptors are used as they are.
  components: 22
  # Keep the differences between descriptors and their words, as well as the
  # counts of the words. Only the method pullback uses them.
  residuals: true

# Whether each moving person is classified separately (on), or the picture as a
# whole (off). With auto it is on, unless validation shows that this is worse.
actors: auto

# Whether people's postures are a second channel beside the trajectories. It makes a
# bundle work in other rooms, ignore trees and traffic, and learn held poses. With auto
# it is on if the clips show people. With off, no network is loaded or downloaded. Only
# the method pullback uses it.
posture: auto

# Also learn from copies of the videos that are tilted, scaled, stretched, dimmed or
# at a low frame rate, so that the bundle works on cameras unlike those of the clips.
# Scores are never measured on the copies. Only the method pullback uses them. Turn
# it off if two labels differ only by a tilt of 30 degrees or less.
augment: true

# Motion is labelled unknown when it is further from the training clips than nearly
# all held-out clips are. This factor, from 0.5 to 2, multiplies that limit. Try 1.03
# if the cameras will look unlike the clips, and add more background clips, because
# fewer unfamiliar motions will then be rejected.
novelty_margin: 1

# From words to a label: pullback, paper or generative. Only the section of that
# name applies.
method: pullback

# A learned distance between hidden Markov models (HMMs) of the last few seconds.
# Each list holds alternatives: validation keeps the first unless another is
# clearly better. A list of one value fixes the setting.
pullback:
  # The HMM's states. With 1, the slices are simply pooled.
  states: 5
  # The number of slices to which the HMM is fitted, up to 100.
  horizons: [12, 6, 24, 48]
  # The exponent of the power map, from 0 to 1. A lower one makes frequent words
  # count for less, and 1 changes nothing.
  rhos: [0.25, 0.6]
  # The weight of how one motion followed another, relative to which occurred.
  orders: [0.3, 0, 1]
  # The strength of regularisation, in units of one clip's weight.
  ridges: [0.2, 0.04, 1]
  # Whether to learn from mirror images as well.
  mirrors: [true, false]

# The first paper: the nearest neighbour among the HMMs of the training clips,
# under a pullback distance. paper.yaml adds the paper's features and vocabulary.
paper:
  # The slices in the histogram that is one observation.
  window_slices: 6
  # The number of latest observations that are classified on a live stream.
  horizon_slices: 20
  # The states of an HMM, from 2 to 5.
  states: 3
  # Fits of the HMM from random starts, of which the likeliest is kept.
  starts: 10
  # The states' fixed variance, as a multiple of the variance within a training clip.
  variance_scale: 1
  # Added to the count of each transition, so that none is impossible.
  pseudocount: 0.1
  # A larger set is sampled down to this many clips.
  max_clips: 1000
  # The base distance: frobenius, kullback_leibler or bhattacharyya.
  distance: frobenius
  # What chooses the map: accuracy (the grid search); supervised,
  # semi_supervised or inverse_volume (by volume elements); identity (embed the
  # means, and stretch nothing); or none (the base distance).
  objective: accuracy
  # The family of maps: linear or nonlinear.
  stretch: linear
  # The number of states whose transitions are stretched. 0 stands for all.
  stretched_columns: 0
  # The locally linear embedding of the states' means: its dimension, the size
  # of its neighbourhoods, and the most means that it is fitted to.
  embedding_dim: 6
  neighbours: 201
  landmarks: 1200
  # The number of Gaussians that divide the embedded means into regions.
  components: 3
  # The grid: values of each transition weight, and of the density stretch.
  simplex_bins: 10
  density_samples: 51
  # The similar pairs, and as many dissimilar ones, that semi_supervised is given.
  pairs: 100

# The second paper: an HMM for each class, an embedding by what those infer, and
# linear support vector machines.
generative:
  # These seven keys mean the same as in the section paper.
  window_slices: 6
  horizon_slices: 20
  states: 3
  starts: 3
  variance_scale: 30
  pseudocount: 0.1
  max_clips: 1000
  # fisher, state, marginalized or transition.
  embedding: marginalized
  # none, linear, power, logarithm or logistic.
  normalization: power
  # The values of the power's or the logistic's parameter that validation tries.
  rhos: [0.1, 0.3, 0.5, 0.7, 0.9]
  # The values of the support vector machines' C that validation tries.
  costs: [0.1, 1, 10, 100]
