/* All that keeps a model from being imported, gathered for one message. */
#ifndef INGOT_FRONTEND_ONNX_REFUSALS_H
#define INGOT_FRONTEND_ONNX_REFUSALS_H

#include "frontend/names.h"

/* Starts as all zeros. */
typedef struct onnx_refusals {
    ingot_dictionary by_reason;
    INGOT_LIST(struct onnx_refusal *) list;
} onnx_refusals;

/* `subject` names a node or a value. Both texts must last. */
void onnx_refuse(ingot_session *session, onnx_refusals *refusals, const char *reason, const char *subject);
/* Fails if there are any, with a line for each reason. */
void onnx_report_refusals(ingot_session *session, const onnx_refusals *refusals);

#endif
