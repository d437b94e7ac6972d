/* Groups refusals by reason, and names the first few subjects of each. */
#include "frontend/onnx/refusals.h"
#include <string.h>

enum { MAX_NAMED = 3, LINE_BYTES = 1024 /* the most that `describe` gives */ };

typedef struct onnx_refusal {
    const char *reason, *subjects[MAX_NAMED];
    int count;
} refusal;

void onnx_refuse(ingot_session *session, onnx_refusals *refusals, const char *reason, const char *subject) {
    refusal *r = ingot_lookup(&refusals->by_reason, reason);
    if (!r) {
        r = INGOT_NEW(session, refusal, 1);
        r->reason = reason;
        ingot_define(session, &refusals->by_reason, reason, r);
        INGOT_PUSH(session, refusals->list, r);
    }
    if (r->count < MAX_NAMED) r->subjects[r->count] = subject;
    r->count++;
}

/* "REASON ('a', 'b', 'c' and 2 more)" */
static const char *describe(ingot_session *session, const refusal *r) {
    ingot_words quoted = {};
    for (int k = 0; k < r->count && k < MAX_NAMED; k++)
        INGOT_PUSH(session, quoted, ingot_format(session, "'%.80s'", r->subjects[k]));
    const char *names = ingot_join_words(session, quoted, ", ");
    if (r->count > MAX_NAMED) names = ingot_format(session, "%s and %d more", names, r->count - MAX_NAMED);
    char *line = ingot_format(session, "%.600s (%s)", r->reason, names);
    for (char *c = line; *c; c++) /* names are the model's own text */
        if ((unsigned char)*c < ' ') *c = '?';
    return line;
}

void onnx_report_refusals(ingot_session *session, const onnx_refusals *refusals) {
    const char *lines = "";
    int shown = 0, count = refusals->list.count;
    for (; shown < count && strlen(lines) <= sizeof session->error - LINE_BYTES; shown++)
        lines = ingot_format(session, "%s\n  %s", lines, describe(session, refusals->list.items[shown]));
    if (shown < count) lines = ingot_format(session, "%s\n  and %d more", lines, count - shown);
    if (count) ingot_session_fail(session, "cannot import the model:%s", lines);
}
