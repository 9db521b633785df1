# How the starter bundle's settings differ from configs/train.yaml.

# Real scenes hold several people, which clips of one cannot show.
actors: on

# Real people are further from the rendered ones than those are from each other.
novelty_margin: 1.1
