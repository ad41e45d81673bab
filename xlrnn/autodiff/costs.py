"""The one cost model. Effort is planned in work, never by the clock, so that a seed repeats on any machine.

One unit of work takes about as long as one multiply-add in a full set of SIMD lanes.
"""

SECOND = 2e10  # what one core does in a second, roughly

# What things cost.
TERM = 1.3  # one product of a sum, forward and back, in one lane
INSTRUCTION = 7.0  # one operation of the graph kernel, apart from its terms
SPECIAL_FUNCTION = 1000.0  # one that SciPy computes, with its slopes
MATRIX_TERM = 2.0  # one product of a wide first layer, forward and back, by BLAS
GATHER = 40.0  # moving one number of a case into its lane, and its slope out
OUTSIDE_LANES = 8.0  # how many times more these cost when it runs alone
OUT_OF_CACHE = 1.6  # and how many times more when the registers outgrow the cache
WEIGHT_UPDATE = 50.0  # one weight's step, inside a kernel
WEIGHT_UPDATE_FROM_PYTHON = 100.0  # the same with NumPy's checks around it
GRADIENT_CALL = 2e5  # Python's share of one gradient of a fused network
ITERATION_CALL = 3e5  # Python's share of one iteration of the search
SCIPY_ITERATION = 3e6  # SciPy's and Python's share of one iteration under constraints
TRAINING_RUN = 3e8  # Python's share of training one network from a table
RECALCULATION = 5e7  # one recalculation by the spreadsheet program, and reading the result

# How much is worth doing at a time.
GRAPH_HELPER = 5e5  # of one gradient: less does not repay sharing with a thread that is awake already
GRAPH_THREAD = 6e6  # of the graph kernel: less does not repay waking a thread
NETWORK_THREAD = 3e7  # the same for the fused kernels, which count bare multiply-adds in single precision
FULL_ITERATION = 2e6  # restarts are added until an iteration costs this much, so that Python's share is small
LOOP_BURST = 5e8  # Loop comes back to Python this often, to draw its curve and notice a stop
TRAINING_STRETCH = 4e9  # and so does the training of a network from a table

# How much may be done without being asked.
WORKSHEET_CALL = 5 * SECOND  # by one worksheet function, while Excel waits
SEARCH = 100 * SECOND  # by Train, where the user sets no limit
