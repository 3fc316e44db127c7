#include "schema.h"

#include <string.h>

#include "batchfit/base/text.h"
#include "batchfit/trial/trial.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an integer's low bytes must come first");

json_t *bf_json_text(const char *text) {
  if (!text) return json_null();
  char *valid BF_FREED = bf_text_valid(text);
  return json_string(valid);
}

json_t *bf_json_words(char *const words[]) {
  json_t *array = json_array();
  for (; *words; words++) json_array_append_new(array, bf_json_text(*words));
  return array;
}

json_t *bf_json_object(const bf_json_member *members, size_t count) {
  json_t *object = json_object();
  for (size_t i = 0; i < count; i++) json_object_set_new(object, members[i].key, members[i].value);
  return object;
}

void bf_json_write_line(FILE *file, json_t *json) {
  if (!json_dumpf(json, file, BF_JSON_FLAGS)) fputc('\n', file);
  json_decref(json);
}

static uint64_t unsigned_at(const char *at, size_t size) {
  uint64_t number = 0;
  memcpy(&number, at, size < sizeof number ? size : sizeof number);
  return number;
}

static json_t *write_field(const bf_field *field, const char *owner) {
  const char *at = owner + field->offset;
  uint64_t number = unsigned_at(at, field->size);
  json_t *array;
  switch (field->type) {
  case BF_FIELD_UNSIGNED:
    return json_integer(number > INT64_MAX ? INT64_MAX : (json_int_t)number);
  case BF_FIELD_SIGNED:
    return json_integer(field->size == sizeof(int) ? (int)number : (json_int_t)number);
  case BF_FIELD_RANK:
    return (int)number < 0 ? json_null() : json_integer((int)number);
  case BF_FIELD_BOOL:
    return json_boolean(number);
  case BF_FIELD_REAL:
    return json_real(*(const double *)at);
  case BF_FIELD_TEXT:
    return bf_json_text(*at ? at : NULL);
  case BF_FIELD_NAME:
    return bf_json_text(strcmp(field->names[number], "none") != 0 ? field->names[number] : NULL);
  case BF_FIELD_OBJECT:
    if (field->optional && !unsigned_at(at + field->fields->offset, field->fields->size)) return json_null();
    return bf_schema_write(field->fields, at);
  case BF_FIELD_TUPLE:
    array = json_array();
    for (const bf_field *part = field->fields; part->key; part++)
      json_array_append_new(array, write_field(part, at));
    return array;
  case BF_FIELD_LIST:
    array = json_array();
    number = unsigned_at(owner + field->fields[1].offset, field->fields[1].size);
    for (size_t i = 0; i < number; i++)
      json_array_append_new(array, write_field(field->fields, at + i * field->fields->size));
    return array;
  }
  return NULL;
}

json_t *bf_schema_write(const bf_field *fields, const void *object) {
  json_t *json = json_object();
  for (; fields->key; fields++) json_object_set_new(json, fields->key, write_field(fields, object));
  return json;
}

static bool store(char *at, size_t size, json_int_t number, bool valid) {
  if (valid) memcpy(at, &number, size);
  return valid;
}

static bool read_field(const bf_field *field, const json_t *json, char *owner) {
  char *at = owner + field->offset;
  size_t count = json_array_size(json);
  if (!json || json_is_null(json)) return field->type != BF_FIELD_RANK || store(at, field->size, -1, true);
  switch (field->type) {
  case BF_FIELD_UNSIGNED:
    return store(at, field->size, json_integer_value(json),
                 json_is_integer(json) && json_integer_value(json) >= 0);
  case BF_FIELD_SIGNED:
  case BF_FIELD_RANK:
    return store(at, field->size, json_integer_value(json), json_is_integer(json));
  case BF_FIELD_BOOL:
    return store(at, field->size, json_is_true(json), json_is_boolean(json));
  case BF_FIELD_REAL:
    *(double *)at = json_number_value(json);
    return json_is_number(json);
  case BF_FIELD_TEXT:
    return json_is_string(json) && snprintf(at, field->size, "%s", json_string_value(json)) >= 0;
  case BF_FIELD_NAME: {
    int index = json_is_string(json) ? bf_name_index(field->names, json_string_value(json)) : -1;
    return store(at, field->size, index, index >= 0);
  }
  case BF_FIELD_OBJECT:
    return bf_schema_read(field->fields, json, at);
  case BF_FIELD_TUPLE:
    for (size_t i = 0; field->fields[i].key; i++)
      if (!read_field(&field->fields[i], json_array_get(json, i), at)) return false;
    return json_is_array(json);
  case BF_FIELD_LIST:
    if (count > field->size / field->fields->size) return false;
    for (size_t i = 0; i < count; i++)
      if (!read_field(field->fields, json_array_get(json, i), at + i * field->fields->size)) return false;
    return store(owner + field->fields[1].offset, field->fields[1].size, (json_int_t)count,
                 json_is_array(json));
  }
  return false;
}

bool bf_schema_read(const bf_field *fields, const json_t *json, void *object) {
  for (; fields->key; fields++)
    if (!read_field(fields, json_object_get(json, fields->key), object)) return false;
  return json_is_object(json);
}
