"""One run, from its settings to its trace. Nothing outside this folder sees a `Run`.

driver            `train`: take some steps, test for a stop, and go on
run               all that decides the steps
stopping          why a run ends
diagnosis         whether it failed, and what would help
separability      whether a perceptron can ever finish
picks             the settings that edulin chooses when `lr` is left out
preconditioning   coordinates in which one rate suits every weight
line_search       the rate of a batch step, when `lr` is left out
many              runs that differ only in their seeds or data
together          how those go side by side
"""
