/* Usage: door USER. Exits 0 if the door opened. Build: cc -o door door.c -ljansson */
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum outcome { READY, WRITING, MATCH, RETRY, REFUSED };

static const struct {
    const char *name;
    enum outcome outcome;
} OUTCOMES[] = {
    {"ready", READY},
    {"writing", WRITING},
    {"match", MATCH},
    {"retry", RETRY},
};

static const char *setting(const char *name, const char *otherwise)
{
    return getenv(name) ? getenv(name) : otherwise;
}

/* Varlink is JSON and a NUL byte each way. Gives the stream of replies, or NULL. */
static FILE *call_verify(const char *user)
{
    double timeout = atof(setting("SIGN_SECONDS", "15"));
    json_t *call = json_pack("{s:s, s:{s:s, s:f}, s:b}", "method", "io.edgesig.Verifier.Verify",
                             "parameters", "user", user, "timeout", timeout, "more", true);
    char *text = json_dumps(call, 0);
    json_decref(call);

    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s",
             setting("EDGESIG_SOCKET", "/run/edgesig/verifier.sock"));
    struct timeval patience = {.tv_sec = timeout + 60};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    bool sent = text && connect(fd, (struct sockaddr *)&address, sizeof address) == 0
                && send(fd, text, strlen(text) + 1, MSG_NOSIGNAL) > 0;
    free(text);
    if (sent)
        return fdopen(fd, "r");
    close(fd);
    return NULL;
}

static enum outcome outcome_of(const char *text)
{
    json_t *reply = json_loads(text, 0, NULL);
    const char *name = "";
    json_unpack(reply, "{s:{s:s}}", "parameters", "state", &name);
    enum outcome outcome = REFUSED;
    for (size_t i = 0; i < sizeof OUTCOMES / sizeof *OUTCOMES; i++)
        if (strcmp(name, OUTCOMES[i].name) == 0)
            outcome = OUTCOMES[i].outcome;
    json_decref(reply);
    return outcome;
}

static enum outcome verify(const char *user)
{
    FILE *replies = call_verify(user);
    if (!replies)
        return REFUSED;
    char *text = NULL;
    size_t room = 0;
    enum outcome outcome;
    do {
        outcome = getdelim(&text, &room, '\0', replies) > 0 ? outcome_of(text) : REFUSED;
        if (outcome == READY) {
            puts("Please sign");
            fflush(stdout);
        }
    } while (outcome == READY || outcome == WRITING);
    free(text);
    fclose(replies);
    return outcome;
}

static bool may_enter(const char *user)
{
    enum outcome outcome = RETRY;
    for (int tries = 0; tries < 3 && outcome == RETRY; tries++)
        outcome = verify(user);
    return outcome == MATCH;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: door USER\n", stderr);
        return 2;
    }
    if (!may_enter(argv[1])) {
        puts("Door shut");
        return 1;
    }
    puts("Door open"); /* drive the lock here */
    return 0;
}
