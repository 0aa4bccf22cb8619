SEXP savvy_raster_of__ffi(SEXP c_arg__svg, SEXP c_arg__width);

// methods and associated functions for Task
SEXP savvy_Task_cancel__ffi(SEXP self__);
SEXP savvy_Task_messages__ffi(SEXP self__);
SEXP savvy_Task_new__ffi(SEXP c_arg__question);
SEXP savvy_Task_on__ffi(SEXP c_arg__question, SEXP c_arg__handle);
SEXP savvy_Task_outcome__ffi(SEXP self__);
SEXP savvy_Task_wait__ffi(SEXP self__);
