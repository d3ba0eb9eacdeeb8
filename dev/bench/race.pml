/*
 * internal/racemodel translated to Promela with the same transitions, so that SPIN counts the same states.
 *
 *   spin -DSENDS=3 -DSTOPS=1 -DSTOP_MASK=4 -a race.pml      the scenario "ss.s"
 *
 * Bit n of STOP_MASK is set if the action at index n of the scenario is a Stop.
 *
 * The model is optimized for SPIN: one process, one d_step for each step, and one byte for each
 * message and journal row. The assertions read seen and journal, which SPIN would otherwise eliminate as unused.
 */

#define ROWS (6 * SENDS + 2 * STOPS)

/* A message is a kind and a number under 8. STEER + n steers into turn n. */
#define PACK(kind, x) ((kind) * 8 + (x))
#define KIND(m) ((m) / 8)
#define X(m) ((m) % 8)

#define SEND 1
#define STOP 2
#define START 3
#define INTERRUPT 4
#define RESPONSE 5
#define STARTED 6
#define ECHO 7
#define DELTA 8
#define FINISHED 9
#define ABORTED 10
#define KILLED 11
#define INTERRUPTED 12
#define STEER_REFUSED 13
#define STOP_REFUSED 14
#define NOT_RUNNING 15
/* These kinds and ECHO are also the delivery states of a message. */
#define SUBMITTED 16
#define DISPATCHED 17
#define WITHDRAWN 18
#define IN_DOUBT 19
#define STEER 20

/* An update from the host to the client is a row number or ACK. */
#define ACK 0

chan requests = [SENDS + STOPS] of { byte };
chan updates = [ROWS + SENDS] of { byte };
chan input = [SENDS + 2 * STOPS] of { byte, byte }; /* not packed, so that a guard can poll the kind */
chan output = [6 * SENDS + 2 * STOPS] of { byte };

/* The client. */
byte pc, sent, seen;
bit isAwaitingAck;

/* The host. */
byte journal[ROWS], rows, sends[SENDS + 1], turn, opening;
bit stopping;
chan blocked = [SENDS] of { byte };

/* The agent. */
byte running, phase, lastTurn;
chan unechoed = [SENDS] of { byte };

hidden byte m, id, n;

inline appendRow(row) {
	assert(rows < ROWS && !journal[rows]);
	journal[rows] = row;
	rows++;
	updates!rows
}

inline dispatchMessage(message) {
	if
	:: stopping || opening -> blocked!message
	:: else ->
		sends[message] = DISPATCHED;
		if
		:: turn -> input!STEER + turn, message
		:: else -> opening = message; input!START, message
		fi
	fi
}

inline dispatchBlocked() {
	n = len(blocked);
	do
	:: n > 0 -> n--; blocked?id; dispatchMessage(id)
	:: else -> break
	od;
	skip
}

inline finishStop(outcome) {
	for (id : 1 .. SENDS) {
		if
		:: sends[id] == DISPATCHED -> sends[id] = outcome; appendRow(PACK(outcome, id))
		:: else
		fi
	}
	turn = 0; opening = 0; stopping = 0;
	dispatchBlocked()
}

inline clearQueue(queue) {
	do
	:: nempty(queue) -> queue?_
	:: empty(queue) -> break
	od;
	skip
}

inline killAgent() {
	do
	:: nempty(input) -> input?_, _
	:: empty(input) -> break
	od;
	clearQueue(output); clearQueue(unechoed);
	running = 0; phase = 0;
	appendRow(PACK(KILLED, turn));
	finishStop(IN_DOUBT)
}

inline hostHandleRequest() {
	requests?m;
	if
	:: KIND(m) == SEND ->
		id = X(m);
		sends[id] = SUBMITTED;
		appendRow(m);
		updates!ACK;
		dispatchMessage(id)
	:: else ->
		do
		:: nempty(blocked) -> blocked?id; sends[id] = WITHDRAWN; appendRow(PACK(WITHDRAWN, id))
		:: empty(blocked) -> break
		od;
		if
		:: turn -> stopping = 1; appendRow(m); input!INTERRUPT, turn
		:: !turn && opening -> stopping = 1; appendRow(m)
		:: else
		fi
	fi
}

inline hostHandleFrame() {
	output?m;
	if
	:: KIND(m) == STARTED ->
		turn = X(m); opening = 0;
		appendRow(m);
		if
		:: stopping -> input!INTERRUPT, turn
		:: else -> dispatchBlocked()
		fi
	:: KIND(m) == ECHO -> sends[X(m)] = ECHO; appendRow(m)
	:: KIND(m) == DELTA -> appendRow(m)
	:: KIND(m) == FINISHED || KIND(m) == ABORTED ->
		appendRow(m);
		turn = 0;
		if
		:: stopping -> finishStop(WITHDRAWN)
		:: else
		fi
	:: KIND(m) == STEER_REFUSED && sends[X(m)] == DISPATCHED -> id = X(m); dispatchMessage(id)
	:: KIND(m) == STOP_REFUSED -> killAgent()
	:: else
	fi
}

inline agentHandleRequest() {
	if
	:: KIND(m) == START && !running ->
		lastTurn++; running = lastTurn; phase = 0;
		unechoed!X(m); output!PACK(RESPONSE, X(m))
	:: KIND(m) == START && running || KIND(m) == STEER + running ->
		unechoed!X(m); output!PACK(RESPONSE, X(m))
	:: KIND(m) > STEER && KIND(m) != STEER + running -> output!PACK(STEER_REFUSED, X(m))
	:: m == PACK(INTERRUPT, running) ->
		output!PACK(INTERRUPTED, 0); output!PACK(ABORTED, running);
		running = 0;
		clearQueue(unechoed)
	:: else -> output!PACK(NOT_RUNNING, 0)
	fi
}

inline advanceAgentTurn() {
	if
	:: phase == 0 -> output!PACK(STARTED, running); phase++
	:: (phase == 1 || phase == 3) && len(unechoed) > 0 -> unechoed?id; output!PACK(ECHO, id)
	:: phase == 1 && len(unechoed) == 0 || phase == 2 -> output!PACK(DELTA, running); phase++
	:: else -> output!PACK(FINISHED, running); running = 0
	fi
}

#define STOP_IS_NEXT ((STOP_MASK >> pc) & 1)

/* The process has no end label, so SPIN counts each terminal state as an error unless -E is set. */
active proctype world() {
	do
	:: d_step { STOP_IS_NEXT -> requests!PACK(STOP, 0); pc++ }
	:: d_step { pc < SENDS + STOPS && !STOP_IS_NEXT && !isAwaitingAck -> sent++; isAwaitingAck = 1; requests!PACK(SEND, sent); pc++ }
	:: d_step { nempty(updates) -> updates?m; if :: m == ACK -> isAwaitingAck = 0 :: else -> assert(m == seen + 1); seen = m fi }
	:: d_step { nempty(requests) -> hostHandleRequest() }
	:: d_step { nempty(output) -> hostHandleFrame() }
	:: d_step { stopping -> killAgent() }
	:: d_step { nempty(input) -> input?n, id; m = PACK(n, id); agentHandleRequest() }
	:: d_step { input?[INTERRUPT, _] -> input?_, _; output!PACK(STOP_REFUSED, 0) }
	:: d_step { input?[INTERRUPT, _] -> input?_, _ }
	:: d_step { running -> advanceAgentTurn() }
	od
}
