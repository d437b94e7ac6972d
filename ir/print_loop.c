/* The loop IR as text. */
#include "ir/loop.h"
#include "ir/print.h"
#include <inttypes.h>

/* Prints a line in which each @ stands for the next expression, and each & for a variable and its type. */
static void print_line(ingot_printer *p, const char *format, int count, ingot_expr *const *exprs) {
    for (int k = 0; k < count; k++)
        ingot_print_parts(p, exprs[k]);
    fprintf(p->out, "%*s", p->indent, "");
    for (; *format; format++) {
        if (*format != '@' && *format != '&') {
            fputc(*format, p->out);
            continue;
        }
        const ingot_expr *e = *exprs++;
        ingot_print_expr(p, e);
        if (*format == '&') fprintf(p->out, ": %s", ingot_type_name(e->type));
        if (*format == '&' && e->lanes > 1) fprintf(p->out, "<%d>", e->lanes);
    }
    fputc('\n', p->out);
}

static void print_statement(ingot_printer *p, const ingot_statement *s);

/* A nested block, which ends by giving the statement's carries their values. */
static void print_body(ingot_printer *p, const ingot_statement *s, const ingot_block *block) {
    p->indent += 2;
    for (int k = 0; k < block->count; k++)
        print_statement(p, block->items[k]);
    for (int k = 0; k < s->carries.count; k++) {
        const ingot_carry *carry = &s->carries.items[k];
        if (s->kind == INGOT_FOR)
            print_line(p, "next @ = @", INGOT_EXPRS(carry->var, carry->next));
        else
            print_line(p, "give & = @",
                       INGOT_EXPRS(carry->result, block == &s->body ? carry->next : carry->first));
    }
    p->indent -= 2;
}

static void print_for(ingot_printer *p, const ingot_statement *s) {
    for (int k = 0; k < s->carries.count; k++)
        print_line(p, "carry & = @", INGOT_EXPRS(s->carries.items[k].var, s->carries.items[k].first));
    const char *step = s->step == 1 ? "" : ingot_format(p->b->session, " by %" PRId64, s->step);
    print_line(p, ingot_format(p->b->session, "for @ in [@, @)%s%s", step, s->condition ? " while @" : ""),
               INGOT_EXPRS(s->var, s->begin, s->end, s->condition));
    print_body(p, s, &s->body);
    for (int k = 0; k < s->carries.count; k++)
        print_line(p, "@ = last @", INGOT_EXPRS(s->carries.items[k].result, s->carries.items[k].var));
}

static void print_statement(ingot_printer *p, const ingot_statement *s) {
    switch (s->kind) {
    case INGOT_LET:
        if (s->var)
            print_line(p, "& = @", INGOT_EXPRS(s->var, s->value));
        else
            print_line(p, "@", INGOT_EXPRS(s->value));
        break;
    case INGOT_ALLOCATE:
        print_line(p, "& = stack(@)", INGOT_EXPRS(s->var, ingot_index(p->b, s->bytes)));
        break;
    case INGOT_STORE:
        print_line(p, s->condition ? "@[@] = @ where @" : "@[@] = @",
                   INGOT_EXPRS(s->pointer, s->offset, s->value, s->condition));
        break;
    case INGOT_STREAM: print_line(p, "stream @[@] = @", INGOT_EXPRS(s->pointer, s->offset, s->value)); break;
    case INGOT_FENCE: print_line(p, "fence", 0, nullptr); break;
    case INGOT_PREFETCH: print_line(p, "prefetch @, @", INGOT_EXPRS(s->pointer, s->offset)); break;
    case INGOT_FOR: print_for(p, s); break;
    case INGOT_IF:
        print_line(p, "if @", INGOT_EXPRS(s->condition));
        print_body(p, s, &s->body);
        if (s->otherwise.count || s->carries.count) print_line(p, "else", 0, nullptr);
        print_body(p, s, &s->otherwise);
        break;
    case INGOT_KERNEL:
        fprintf(p->out, "%*skernel %s\n", p->indent, "", s->name);
        print_line(p, "  tasks [@, @) of @, in @ cycles", INGOT_EXPRS(s->begin, s->end, s->value, s->cycles));
        print_body(p, s, &s->body);
        break;
    case INGOT_RETURN: print_line(p, "return", 0, nullptr); break;
    }
}

void ingot_print_block(ingot_builder *b, const ingot_block *block, FILE *out) {
    ingot_printer printer = {.b = b, .out = out};
    for (int k = 0; k < block->count; k++)
        print_statement(&printer, block->items[k]);
}
