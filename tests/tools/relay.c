/* A network that is slow or unreliable, between two loopback ports. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "stream/stream.h"

enum { OPT_ROUND_TRIP = FX_OPT_FIRST, OPT_CUT, OPT_STALL, OPT_TIMES };
enum { PIECE_BYTES = 64 << 10, PIECES = 4096 };

static const Command command = {
	.name = "relay",
	.usage = "[OPTIONS] PORT",
	.summary =
	    "Listen on a free loopback port, print it, and relay connections to PORT until killed.\n"
	    "A line is printed for each cut or stall.\n",
	.examples = "  relay --cut 1M --times 1 2222\n",
	.options =
	    (const Option[]){
	        { OPT_ROUND_TRIP, "round-trip", "MS", "delay each direction by half of this" },
	        { OPT_CUT, "cut", "SIZE", "close a connection once this much has passed" },
	        { OPT_STALL, "stall", "SIZE", "pass no more than this, but stay connected" },
	        { OPT_TIMES, "times", "N", "cut or stall only the first N connections" },
	        {},
	    },
	.not_a_stream = true,
};

static double delay;
static uint64_t allowance = UINT64_MAX, times = UINT64_MAX;
static bool stalls;

/* One direction. A piece of no bytes is the end. */
typedef struct {
	int from, to;
	bool ended;
	size_t head, tail;
	struct Piece {
		char *bytes;
		size_t len, sent;
		double due;
	} pieces[PIECES];
} Lane;

static void
enable(int fd, int option)
{
	if (setsockopt(fd, IPPROTO_TCP, option, &(int){ 1 }, sizeof(int)) < 0)
		fx_die_errno("setsockopt");
}

[[noreturn]] static void
strike(void)
{
	dprintf(STDOUT_FILENO, stalls ? "stalled\n" : "cut\n");
	while (stalls)
		pause();
	_exit(0);
}

static void
take(Lane *lane)
{
	char *bytes = fx_resize(nullptr, PIECE_BYTES, 1);
	ssize_t len = read(lane->from, bytes, PIECE_BYTES);

	enable(lane->from, TCP_QUICKACK);
	lane->ended = len <= 0;
	lane->pieces[lane->tail++ % PIECES] =
	    (struct Piece){ bytes, len > 0 ? (size_t)len : 0, 0, fx_seconds() + delay };
}

/* Returns the seconds until the next piece is due; or -1 if it must wait for room. */
static double
give(Lane *lane)
{
	while (lane->head < lane->tail) {
		struct Piece *piece = &lane->pieces[lane->head % PIECES];
		double wait = piece->due - fx_seconds();

		if (wait > 0)
			return wait;
		if (piece->len == 0)
			_exit(0);

		ssize_t len = send(lane->to, piece->bytes + piece->sent,
		    fx_min(piece->len - piece->sent, allowance), MSG_DONTWAIT);
		if (len < 0 && errno == EAGAIN)
			return -1;
		if (len < 0)
			_exit(0);
		if ((allowance -= (size_t)len) == 0)
			strike();
		if ((piece->sent += (size_t)len) == piece->len) {
			free(piece->bytes);
			lane->head++;
		}
	}
	return 1;
}

[[noreturn]] static void
relay(int client, int server)
{
	static Lane lanes[2];

	lanes[0].from = lanes[1].to = client;
	lanes[0].to = lanes[1].from = server;
	enable(client, TCP_NODELAY);
	enable(server, TCP_NODELAY);
	for (;;) {
		struct pollfd watched[4];
		double soonest = 0.5;

		for (size_t i = 0; i < 2; i++) {
			Lane *lane = &lanes[i];
			double wait = give(lane);
			bool has_room = !lane->ended && lane->tail - lane->head < PIECES;

			watched[i] = (struct pollfd){ has_room ? lane->from : -1, POLLIN, 0 };
			watched[i + 2] = (struct pollfd){ wait < 0 ? lane->to : -1, POLLOUT, 0 };
			if (wait >= 0 && wait < soonest)
				soonest = wait;
		}
		ppoll(watched, FX_COUNT(watched), &(struct timespec){ 0, (long)(soonest * 1e9) },
		    nullptr);
		for (size_t i = 0; i < 2; i++)
			if (watched[i].revents)
				take(&lanes[i]);
	}
}

static int
loopback_socket(uint16_t port, int (*attach)(int, __CONST_SOCKADDR_ARG, socklen_t))
{
	struct sockaddr_in address = { .sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || attach(fd, (struct sockaddr *)&address, sizeof address) < 0)
		fx_die_errno("port %u", port);
	return fd;
}

[[noreturn]] static void
serve(uint16_t port)
{
	int listener = loopback_socket(0, bind);
	struct sockaddr_in address = {};

	if (listen(listener, SOMAXCONN) < 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof address }) < 0)
		fx_die_errno("listen");
	dprintf(STDOUT_FILENO, "%u\n", ntohs(address.sin_port));
	signal(SIGCHLD, SIG_IGN);
	for (uint64_t count = 0;; count++) {
		int client = accept(listener, nullptr, nullptr);
		pid_t pid = client < 0 ? -1 : fork();

		if (pid < 0)
			fx_die_errno("accept");
		if (pid == 0) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			close(listener);
			if (count >= times)
				allowance = UINT64_MAX;
			relay(client, loopback_socket(port, connect));
		}
		close(client);
	}
}

int
main(int argc, char **argv)
{
	fx_start(&command);
	for (int key; (key = fx_getopt(argc, argv)) != -1;)
		if (key == OPT_ROUND_TRIP) {
			delay = (double)fx_parse_count("--round-trip", optarg) / 2000;
		} else if (key == OPT_TIMES) {
			times = fx_parse_count("--times", optarg);
		} else {
			stalls = key == OPT_STALL;
			allowance = fx_parse_size(stalls ? "--stall" : "--cut", optarg);
		}
	if (argc - optind != 1)
		fx_usage("name one port");
	serve((uint16_t)fx_parse_count("PORT", argv[optind]));
}
