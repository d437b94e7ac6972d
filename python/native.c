/* ingot._native: loads a model's shared library and calls it on buffers. The package around it has already
 * made each input a buffer of the right dtype; _native.pyi describes the functions. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "runtime/ingot.h"
#include <dlfcn.h>

#define RUNTIME_FUNCTIONS(X)                                                                                 \
    X(context_create);                                                                                       \
    X(context_destroy);                                                                                      \
    X(map_weights);                                                                                          \
    X(call);                                                                                                 \
    X(error_message);                                                                                        \
    X(error_origin);                                                                                         \
    X(dtype_name);                                                                                           \
    X(dtype_bytes);                                                                                          \
    X(element_count)

/* Each library has its own copy of the runtime. */
typedef struct library {
    void *handle;
    const ingot_model *model;
#define DECLARE(name) typeof(ingot_##name) *name
    RUNTIME_FUNCTIONS(DECLARE);
} library;

/* With the tensors of the call in progress. */
typedef struct context {
    PyObject *owner; /* the library's capsule */
    const library *library;
    ingot_context *context;
    ingot_tensor *inputs, *outputs;
    Py_buffer *views;
    int view_count;
} context;

static PyObject *error_class, *numpy_empty;

/* ---- Libraries ---- */

static void close_library(PyObject *capsule) {
    library *l = PyCapsule_GetPointer(capsule, "library");
    if (l->handle) dlclose(l->handle);
    PyMem_Free(l);
}

static bool find_symbols(library *l) {
    const ingot_model *const *model = dlsym(l->handle, "ingot_library_model");
    bool has_all = model;
#define FIND(name) has_all &= (l->name = dlsym(l->handle, "ingot_" #name)) != nullptr
    RUNTIME_FUNCTIONS(FIND);
    if (has_all) l->model = *model;
    return has_all;
}

static PyObject *open_library(PyObject *, PyObject *path) {
    if (!PyBytes_AsString(path)) return nullptr;
    library *l = PyMem_Calloc(1, sizeof *l);
    PyObject *capsule = l ? PyCapsule_New(l, "library", close_library) : PyErr_NoMemory();
    if (!capsule) return nullptr;
    l->handle = dlopen(PyBytes_AS_STRING(path), RTLD_NOW | RTLD_LOCAL);
    if (!l->handle)
        PyErr_Format(error_class, "%s", dlerror());
    else if (!find_symbols(l))
        PyErr_SetString(error_class, "it holds no model; make one with `ingot compile GRAPH -o NAME.so`");
    else if (l->model->abi_version != INGOT_ABI_VERSION)
        PyErr_SetString(error_class, "it was compiled by another version of Ingot");
    if (PyErr_Occurred()) Py_CLEAR(capsule);
    return capsule;
}

/* Takes the reference to `item`. Clears the tuple if that is null. */
static void set_item(PyObject **tuple, Py_ssize_t at, PyObject *item) {
    if (item)
        PyTuple_SET_ITEM(*tuple, at, item);
    else
        Py_CLEAR(*tuple);
}

static PyObject *describe_dim(const ingot_dim *dim) {
    if (dim->size >= 0) return PyLong_FromLongLong(dim->size);
    return PyUnicode_FromString(dim->size == INGOT_DIM_RAGGED ? "ragged" : dim->name ? dim->name : "?");
}

static PyObject *describe_types(const library *l, const ingot_tensor_type *types, int64_t count) {
    PyObject *all = PyTuple_New(count);
    for (int64_t i = 0; all && i < count; i++) {
        PyObject *dims = PyTuple_New(types[i].rank);
        for (int axis = 0; dims && axis < types[i].rank; axis++)
            set_item(&dims, axis, describe_dim(&types[i].dims[axis]));
        set_item(&all, i,
                 Py_BuildValue("ssNL", types[i].name, l->dtype_name((int32_t)types[i].dtype), dims,
                               (long long)types[i].ragged_rank));
    }
    return all;
}

static PyObject *describe(PyObject *, PyObject *capsule) {
    const library *l = PyCapsule_GetPointer(capsule, "library");
    if (!l) return nullptr;
    return Py_BuildValue("sNN", l->model->name, describe_types(l, l->model->inputs, l->model->input_count),
                         describe_types(l, l->model->outputs, l->model->output_count));
}

/* ---- Contexts ---- */

static void destroy_context(PyObject *capsule) {
    context *c = PyCapsule_GetPointer(capsule, "context");
    c->library->context_destroy(c->context);
    Py_DECREF(c->owner);
    PyMem_Free(c->inputs);
    PyMem_Free(c->views);
    PyMem_Free(c);
}

static PyObject *raise_failure(const context *c) {
    const ingot_origin *origin = c->library->error_origin(c->context);
    const char *message = c->library->error_message(c->context);
    if (!origin || !origin->line) return PyErr_Format(error_class, "%s", message);
    return PyErr_Format(error_class, "%s:%lld:%lld: %s", origin->file, (long long)origin->line,
                        (long long)origin->column, message);
}

static PyObject *new_context(PyObject *, PyObject *arguments) {
    PyObject *owner;
    int threads;
    unsigned long long seed;
    const char *directory;
    if (!PyArg_ParseTuple(arguments, "OiKy", &owner, &threads, &seed, &directory)) return nullptr;
    const library *l = PyCapsule_GetPointer(owner, "library");
    if (!l) return nullptr;
    context *c = PyMem_Calloc(1, sizeof *c);
    PyObject *capsule = c ? PyCapsule_New(c, "context", destroy_context) : PyErr_NoMemory();
    if (!capsule) return nullptr;
    size_t count = (size_t)(l->model->input_count + l->model->output_count);
    *c = (context){Py_NewRef(owner), l, .inputs = PyMem_Calloc(count, sizeof(ingot_tensor)),
                   .views = PyMem_Calloc(count * INGOT_MAX_RANK, sizeof(Py_buffer))};
    if (!c->inputs || !c->views || l->context_create(&(ingot_options){threads, (int64_t)seed}, &c->context))
        PyErr_NoMemory();
    else if (l->map_weights(c->context, l->model, directory))
        raise_failure(c);
    else
        c->outputs = c->inputs + l->model->input_count;
    if (PyErr_Occurred()) Py_CLEAR(capsule);
    return capsule;
}

/* ---- Calls ---- */

/* Held until the call ends. */
static Py_buffer *take_view(context *c, PyObject *array, int64_t rank, int32_t dtype) {
    Py_buffer *view = &c->views[c->view_count];
    if (!array || PyObject_GetBuffer(array, view, PyBUF_C_CONTIGUOUS) < 0) return nullptr;
    c->view_count++;
    if (view->ndim == rank && view->itemsize == c->library->dtype_bytes(dtype)) return view;
    PyErr_SetString(PyExc_TypeError, "a buffer has the wrong rank or item size");
    return nullptr;
}

/* `parts` is the values, then any row splits. */
static bool take_input(context *c, const ingot_tensor_type *type, PyObject *parts, ingot_tensor *tensor) {
    if (!parts) return false;
    Py_buffer *values =
        take_view(c, PyTuple_GetItem(parts, 0), type->rank - type->ragged_rank, (int32_t)type->dtype);
    if (!values) return false;
    *tensor =
        (ingot_tensor){values->buf, (int32_t)type->dtype, (int32_t)type->rank, (int32_t)type->ragged_rank};
    for (int axis = 0; axis < values->ndim; axis++)
        tensor->shape[type->ragged_rank + axis] = values->shape[axis];
    for (int axis = 1; axis <= type->ragged_rank; axis++) {
        Py_buffer *splits = take_view(c, PyTuple_GetItem(parts, axis), 1, INGOT_INT64);
        if (!splits) return false;
        tensor->row_splits[axis - 1] = splits->buf;
        tensor->shape[axis - 1] = splits->shape[0] - 1;
    }
    return true;
}

static PyObject *new_array(const int64_t *shape, int rank, PyObject *dtype) {
    PyObject *sizes = dtype ? PyTuple_New(rank) : nullptr;
    for (int axis = 0; sizes && axis < rank; axis++)
        set_item(&sizes, axis, PyLong_FromLongLong(shape[axis]));
    PyObject *array = sizes ? PyObject_CallFunctionObjArgs(numpy_empty, sizes, dtype, nullptr) : nullptr;
    Py_XDECREF(sizes);
    return array;
}

/* An output's dim, if it is fixed or is one of the inputs'; otherwise negative. */
static int64_t foreseen_size(const context *c, const ingot_dim *dim) {
    const ingot_model *model = c->library->model;
    for (int64_t i = 0; dim->size == INGOT_DIM_VARIABLE && dim->name && i < model->input_count; i++)
        for (int axis = 0; axis < model->inputs[i].rank; axis++) {
            const char *name = model->inputs[i].dims[axis].name;
            if (name && !strcmp(name, dim->name) && strcmp(name, "?") != 0) return c->inputs[i].shape[axis];
        }
    return dim->size;
}

/* The array for the model to write into, or None if the output's size is not known beforehand. */
static PyObject *prepare_output(context *c, const ingot_tensor_type *type, PyObject *dtype,
                                ingot_tensor *tensor) {
    *tensor = (ingot_tensor){.rank = (int32_t)type->rank};
    for (int axis = 0; axis < type->rank; axis++)
        tensor->shape[axis] = foreseen_size(c, &type->dims[axis]);
    if (type->dtype == INGOT_STRING || c->library->element_count(tensor) < 0) Py_RETURN_NONE;
    PyObject *array = new_array(tensor->shape, tensor->rank, dtype);
    Py_buffer *view = take_view(c, array, type->rank, (int32_t)type->dtype);
    if (view)
        *tensor = (ingot_tensor){view->buf, .capacity_bytes = view->len};
    else
        Py_CLEAR(array);
    return array;
}

/* Strings become an array of `bytes` objects. */
static PyObject *copy_array(const void *data, const int64_t *shape, int rank, PyObject *dtype,
                            bool has_strings) {
    PyObject *array = new_array(shape, rank, dtype);
    Py_buffer view;
    if (!array || PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE) < 0) {
        Py_XDECREF(array);
        return nullptr;
    }
    if (!has_strings && view.len) memcpy(view.buf, data, (size_t)view.len);
    for (Py_ssize_t i = 0; has_strings && array && i < view.len / view.itemsize; i++) {
        const ingot_string *string = (const ingot_string *)data + i;
        PyObject *bytes = PyBytes_FromStringAndSize(string->bytes, string->length);
        if (bytes)
            Py_XSETREF(((PyObject **)view.buf)[i], bytes);
        else
            Py_CLEAR(array);
    }
    PyBuffer_Release(&view);
    return array;
}

static PyObject *copy_output(const ingot_tensor *tensor, PyObject *dtype) {
    int ragged_rank = tensor->ragged_rank;
    PyObject *values = copy_array(tensor->data, tensor->shape + ragged_rank, tensor->rank - ragged_rank,
                                  dtype, tensor->dtype == INGOT_STRING);
    if (!values || !ragged_rank) return values;
    PyObject *int64 = PyUnicode_FromString("int64"), *splits = PyTuple_New(ragged_rank);
    for (int axis = 0; splits && axis < ragged_rank; axis++)
        set_item(&splits, axis,
                 copy_array(tensor->row_splits[axis], &(int64_t){tensor->shape[axis] + 1}, 1, int64, false));
    Py_XDECREF(int64);
    return Py_BuildValue("NN", values, splits);
}

static PyObject *run(context *c, PyObject *inputs, PyObject *dtypes) {
    const ingot_model *model = c->library->model;
    for (int64_t i = 0; i < model->input_count; i++)
        if (!take_input(c, &model->inputs[i], PyList_GetItem(inputs, i), &c->inputs[i])) return nullptr;
    PyObject *results = PyTuple_New(model->output_count);
    for (int64_t i = 0; results && i < model->output_count; i++)
        set_item(&results, i,
                 prepare_output(c, &model->outputs[i], PyTuple_GetItem(dtypes, i), &c->outputs[i]));
    if (!results) return nullptr;

    PyThreadState *thread = PyEval_SaveThread();
    ingot_status status = c->library->call(c->context, model, c->inputs, c->outputs);
    PyEval_RestoreThread(thread);
    if (status != INGOT_OK) Py_SETREF(results, raise_failure(c));

    for (int64_t i = 0; results && i < model->output_count; i++) {
        if (PyTuple_GET_ITEM(results, i) != Py_None) continue;
        PyObject *copy = copy_output(&c->outputs[i], PyTuple_GetItem(dtypes, i));
        if (!copy || PyTuple_SetItem(results, i, copy) < 0) Py_CLEAR(results);
    }
    return results;
}

static PyObject *call(PyObject *, PyObject *arguments) {
    PyObject *capsule, *inputs, *dtypes;
    if (!PyArg_UnpackTuple(arguments, "call", 3, 3, &capsule, &inputs, &dtypes)) return nullptr;
    context *c = PyCapsule_GetPointer(capsule, "context");
    if (!c) return nullptr;
    PyObject *results = run(c, inputs, dtypes);
    while (c->view_count)
        PyBuffer_Release(&c->views[--c->view_count]);
    return results;
}

static PyObject *point_at_strings(PyObject *, PyObject *texts) {
    Py_ssize_t count = PyTuple_Size(texts);
    PyObject *packed =
        count < 0 ? nullptr : PyBytes_FromStringAndSize(nullptr, count * (Py_ssize_t)sizeof(ingot_string));
    for (Py_ssize_t i = 0; packed && i < count; i++) {
        PyObject *text = PyTuple_GET_ITEM(texts, i);
        Py_ssize_t length = 0;
        const char *bytes = nullptr;
        if (PyBytes_Check(text))
            bytes = PyBytes_AS_STRING(text), length = PyBytes_GET_SIZE(text);
        else if (PyUnicode_Check(text))
            bytes = PyUnicode_AsUTF8AndSize(text, &length);
        else
            PyErr_Format(PyExc_ValueError, "expected str or bytes, got %s", Py_TYPE(text)->tp_name);
        ((ingot_string *)PyBytes_AS_STRING(packed))[i] = (ingot_string){bytes, length};
        if (!bytes) Py_CLEAR(packed);
    }
    return packed;
}

PyMODINIT_FUNC PyInit__native() {
    static PyMethodDef functions[] = {
        {"open_library", open_library, METH_O},         {"describe", describe, METH_O},
        {"new_context", new_context, METH_VARARGS},     {"call", call, METH_VARARGS},
        {"point_at_strings", point_at_strings, METH_O}, {}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ingot._native", nullptr, -1, functions};
    PyObject *numpy = PyImport_ImportModule("numpy");
    numpy_empty = numpy ? PyObject_GetAttrString(numpy, "empty") : nullptr;
    Py_XDECREF(numpy);
    error_class = numpy_empty ? PyErr_NewExceptionWithDoc("ingot.Error", "A bad graph, library or input.",
                                                          nullptr, nullptr)
                              : nullptr;
    PyObject *module = error_class ? PyModule_Create(&definition) : nullptr;
    if (module && PyModule_AddObjectRef(module, "Error", error_class) < 0) Py_CLEAR(module);
    return module;
}
