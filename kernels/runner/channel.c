/* Frames on the standard streams. */
#include "runner.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int from_host, to_host;

/* Before the backend's own constructors, which may print. */
__attribute__((constructor(101))) static void open_channel(void) {
    /* The protocol moves to private descriptors, so a kernel's printf lands on standard error. */
    from_host = dup(STDIN_FILENO);
    to_host = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY);
}

typedef ssize_t (*transfer_function)(int, const struct iovec *, int);

static void transfer_all(transfer_function transfer, int fd, struct iovec *parts, int count) {
    size_t done = 0;
    for (;;) {
        for (; count > 0 && done >= parts->iov_len; ++parts, --count) done -= parts->iov_len;
        if (count == 0) return;
        parts->iov_base = (char *)parts->iov_base + done;
        parts->iov_len -= done;
        ssize_t moved = transfer(fd, parts, count);
        if (moved <= 0) _exit(0);
        done = (size_t)moved;
    }
}

void optest__receive(const struct iovec *parts, int count) {
    struct iovec remaining[MAX_TENSORS];
    for (int i = 0; i < count; ++i) remaining[i] = parts[i];
    transfer_all(readv, from_host, remaining, count);
}

void optest__send(uint32_t kind, const struct iovec *parts, int count) {
    uint32_t header[3] = {PROTOCOL_MAGIC, kind, 0};
    struct iovec remaining[MAX_TENSORS + 3];
    remaining[0] = (struct iovec){header, sizeof header};
    for (int i = 0; i < count; ++i) {
        remaining[i + 1] = parts[i];
        header[2] += (uint32_t)parts[i].iov_len;
    }
    transfer_all(writev, to_host, remaining, count + 1);
}

void optest__die(const char *why) {
    struct iovec line[] = {{"optest runner: ", 15}, {(void *)why, strlen(why)}, {"\n", 1}};
    transfer_all(writev, STDERR_FILENO, line, 3);
    _exit(70);
}
