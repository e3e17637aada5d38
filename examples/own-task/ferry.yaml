env_id: ferry:Ferry-v0
title: River ferry
summary: An AI steers a ferry across a river, and must keep clear of the rocks.
actor: the ferry
picture: You see the river from above. The yellow ferry sails to the right, past dark rocks.
actions: [Steer up, Straight on, Steer down]
failure: termination:reward_below=0
failure_name: wreck
failure_text: The ferry hits a rock.
success: goal:reward_above=0
success_name: Arrived
step_seconds: 0.05
decision_steps: 6
safe_steps: 200
state: The ferry is {0} m across the river. The next rock is {3} m ahead of it, and {4} m lower.
