"""What each kind of trial is worth to the explorer. These only order the trials; no event holds them."""

# The most that each kind of trial gains.
FIRST_SUCCESS = 3.0
NEW_NAME = 2.0
NEW_COUPLE = 1.0
RECHECK = 1.0
ECHO = 0.8  # beyond the rule for a few successes
NEW_FLAG = 0.7
NEW_WAY = 0.7
DOUBT = 0.6
REPEAT = 0.5
BLIND_TRY = 0.4  # for a cause that no feature shows
NEW_NAMES = 0.3  # two that have not been met together
NEW_VALUE = 0.25
RETRY = 0.06  # for a failure that was bad luck
LAST_RESORT = 0.04  # in any new situation

# The gain of a repeat, times their number.
DRAW_WITH_CHANCE = 6.0
DRAW_BESIDE_CHANCE = 4.0  # another command has shown some
DRAW_AMONG_NUMBERS = 0.7
DRAW_AMONG_FACTS = 0.5
SECOND_LOOK = 1.5  # at a rule that has seldom been used

# Factors that lessen a gain.
UNMET_LITERAL = 0.3  # each further one that a rule lacks
GUESS = 0.7  # each argument of any type, and each doubling of the names to choose among
ODD_ARGUMENT = 0.1  # each that is given twice, or of which no fact holds
FORESEEN = 0.25  # the weight of a success in its share of discoveries, as most are on the way
UNSHOWN = 0.1  # the known effects would change nothing
RUT = 0.4  # each further time in a row that the same arguments did nothing

ELSEWHERE = 0.03  # the odds that a command works only where no feature shows, or out of reach
UNLIKE = 0.1  # the same, for a success that is to be repeated
YOUNG = 4  # successes of one way, up to which its rule is a guess
SETTLED = 8  # and from which on it is likely to be whole
ALIKE = 0.5  # the chance from which on a situation counts as like those of the successes
RECHECKS = 4  # executions in one situation
FAIR_SHARE = 8  # executions of a command, beyond which its gains fall
INSISTENCE = 2  # failures of the same arguments, beyond which others are tried for a first success
PATIENCE = 16  # executions, after which one argument twice is not odd, and a last resort gains less
SIMPLE = 0.8  # the cost of a feature, beyond which its new names and flags gain less
