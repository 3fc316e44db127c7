#include "readback.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../gap.h"

#define PYTHON __attribute__((weak, visibility("default")))
PYTHON int Py_IsInitialized(void);
PYTHON int Py_AddPendingCall(int (*function)(void *), void *argument);
PYTHON void *PyImport_ImportModule(const char *name);
PYTHON void *PyObject_CallMethod(void *object, const char *name, const char *format, ...);
PYTHON int PyObject_IsTrue(void *object);
PYTHON void PyErr_Clear(void);
PYTHON void Py_DecRef(void *object);

#define MOST_FRAMES 16

static atomic_bool is_noted; /* or is about to be */
static atomic_bool was_in_main_thread;

/* The innermost caller that is not one of our libraries. */
static const char *calling_file(void) {
  void *frames[MOST_FRAMES];
  Dl_info self, caller;
  dladdr((void *)calling_file, &self);
  for (int i = 0, count = backtrace(frames, MOST_FRAMES); i < count; i++)
    if (dladdr(frames[i], &caller) && caller.dli_fbase != self.dli_fbase &&
        !strstr(caller.dli_fname, "/libbatchfit-") && !strstr(caller.dli_fname, "san.so"))
      return caller.dli_fname;
  return "the program";
}

/* Python calls this between two of its instructions, when the call that made the copy has returned. */
static int note_python_line(void *file) {
  void *notes = PyImport_ImportModule("batchfit_sim.notes");
  void *wants_more =
      notes ? PyObject_CallMethod(notes, "after_uncomputed_read", "i", (int)was_in_main_thread) : NULL;
  if (wants_more) {
    is_noted = !PyObject_IsTrue(wants_more);
  } else { /* as under python -I, which ignores PYTHONPATH */
    PyErr_Clear();
    sim_note_arbitrary_value(file);
  }
  Py_DecRef(wants_more);
  Py_DecRef(notes);
  return 0;
}

void sim_note_uncomputed_read(void) {
  if (atomic_exchange(&is_noted, true)) return;
  /* Only a first read is ever named by its file. Later ones are PyTorch's, which may make thousands. */
  static const char *_Atomic file;
  if (!file) file = calling_file();
  was_in_main_thread = syscall(SYS_gettid) == getpid();
  if (!Py_IsInitialized || !Py_IsInitialized() || Py_AddPendingCall(note_python_line, (void *)file))
    sim_note_arbitrary_value(file);
}
