# How to tell which task a study's text speaks of, for the warning at publishing.
#   stimuli  a pattern for the `task` or `env_id` in a stimulus set's provenance
#   phrases  from our own templates and descriptions; one is enough to tell
#   words    could also be about something else, so they count only in two items, or beside a phrase
# Letter case and a plural's s are ignored.
cars on a road:
  stimuli: highway|roundabout|merge|intersection|exit-v|two-way|u-turn|racetrack|parking|lane-keeping
  phrases: [self-driving car, yellow car, blue car, car marked AI, leftmost lane, car's windscreen]
  words: [car, lane, traffic, Move left, Move right, Carry on, Speed up, Slow down]
a highway:
  stimuli: highway|merge|exit-v|two-way
  phrases: [highway from above, busy highway]
  words: [highway, motorway]
a tomato plant:
  stimuli: ^farm$|tomato
  phrases: [tomato plant, crop loss]
  words: [tomato, soil, gardener, harvest]
a pole on a cart:
  stimuli: cartpole
  phrases: [balancing a pole, pole standing upright, black cart]
  words: [pole, cart]
a car in a valley:
  stimuli: mountaincar
  phrases: [mountain car, weak car]
  words: [valley]
a swinging arm:
  stimuli: acrobot
  phrases: [swinging arm, hanging arm]
  words: [Bend clockwise, Bend anticlockwise]
a pendulum:
  stimuli: pendulum
  phrases: [turns a pendulum]
  words: [pendulum]
a lunar lander:
  stimuli: lunarlander
  phrases: [lunar lander, flies a lander, purple lander]
  words: [lander, Main engine, Engines off]
a frozen lake:
  stimuli: frozenlake
  phrases: [frozen lake, holes in the ice]
  words: [lake, ice]
a cliff walk:
  stimuli: cliffwalking
  phrases: [cliff walk, along a cliff]
  words: [cliff]
a taxi:
  stimuli: taxi
  phrases: [drives a taxi]
  words: [taxi, passenger]
blackjack:
  stimuli: blackjack
  phrases: [blackjack]
  words: [dealer]
a grid world:
  stimuli: minigrid|babyai
  phrases: [grid world, red triangle]
  words: [walker, lava]
Pong:
  stimuli: pong
  phrases: [green bat]
  words: [Pong]
Space Invaders:
  stimuli: space.?invaders
  phrases: [Space Invaders, shoot the invaders]
  words: [invader, cannon]
Ms Pac-Man:
  stimuli: ms.?pacman
  phrases: [Pac-Man]
  words: [ghost]
Breakout:
  stimuli: breakout
  phrases: [wall of bricks]
  words: [brick]
