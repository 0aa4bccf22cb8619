
// clang-format sorts includes unless SortIncludes: Never. However, the ordering
// does matter here. So, we need to disable clang-format for safety.

// clang-format off
#include <stdint.h>
#include <Rinternals.h>
#include <R_ext/Parse.h>
// clang-format on

#include "rust/api.h"

static uintptr_t TAGGED_POINTER_MASK = (uintptr_t)1;

SEXP handle_result(SEXP res_) {
    uintptr_t res = (uintptr_t)res_;

    // An error is indicated by tag.
    if ((res & TAGGED_POINTER_MASK) == 1) {
        // Remove tag
        SEXP res_aligned = (SEXP)(res & ~TAGGED_POINTER_MASK);

        // Currently, there are two types of error cases:
        //
        //   1. Error from Rust code
        //   2. Error from R's C API, which is caught by R_UnwindProtect()
        //
        if (TYPEOF(res_aligned) == CHARSXP) {
            // In case 1, the result is an error message that can be passed to
            // Rf_errorcall() directly.
            Rf_errorcall(R_NilValue, "%s", CHAR(res_aligned));
        } else {
            // In case 2, the result is the token to restart the
            // cleanup process on R's side.
            R_ContinueUnwind(res_aligned);
        }
    }

    return (SEXP)res;
}

SEXP savvy_raster_of__impl(SEXP c_arg__svg, SEXP c_arg__width) {
    SEXP res = savvy_raster_of__ffi(c_arg__svg, c_arg__width);
    return handle_result(res);
}


SEXP savvy_Task_cancel__impl(SEXP self__) {
    SEXP res = savvy_Task_cancel__ffi(self__);
    return handle_result(res);
}

SEXP savvy_Task_messages__impl(SEXP self__) {
    SEXP res = savvy_Task_messages__ffi(self__);
    return handle_result(res);
}

SEXP savvy_Task_new__impl(SEXP c_arg__question) {
    SEXP res = savvy_Task_new__ffi(c_arg__question);
    return handle_result(res);
}

SEXP savvy_Task_on__impl(SEXP c_arg__question, SEXP c_arg__handle) {
    SEXP res = savvy_Task_on__ffi(c_arg__question, c_arg__handle);
    return handle_result(res);
}

SEXP savvy_Task_outcome__impl(SEXP self__) {
    SEXP res = savvy_Task_outcome__ffi(self__);
    return handle_result(res);
}

SEXP savvy_Task_wait__impl(SEXP self__) {
    SEXP res = savvy_Task_wait__ffi(self__);
    return handle_result(res);
}


static const R_CallMethodDef CallEntries[] = {
    {"savvy_raster_of__impl", (DL_FUNC) &savvy_raster_of__impl, 2},

    {"savvy_Task_cancel__impl", (DL_FUNC) &savvy_Task_cancel__impl, 1},
    {"savvy_Task_messages__impl", (DL_FUNC) &savvy_Task_messages__impl, 1},
    {"savvy_Task_new__impl", (DL_FUNC) &savvy_Task_new__impl, 1},
    {"savvy_Task_on__impl", (DL_FUNC) &savvy_Task_on__impl, 2},
    {"savvy_Task_outcome__impl", (DL_FUNC) &savvy_Task_outcome__impl, 1},
    {"savvy_Task_wait__impl", (DL_FUNC) &savvy_Task_wait__impl, 1},
    {NULL, NULL, 0}
};

void R_init_exacthmm(DllInfo *dll) {
    R_registerRoutines(dll, NULL, CallEntries, NULL, NULL);
    R_useDynamicSymbols(dll, FALSE);

    // Functions for initialization, if any.

}
