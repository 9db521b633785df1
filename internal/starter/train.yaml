# How the starter bundle's settings differ from configs/train.yaml.

# Real scenes have several people, which validation on clips of one person cannot show.
actors: on

# Real people differ more from rendered figures than those differ from each other.
novelty_margin: 1.03

# Training fails if the pose network cannot be had.
posture: on
