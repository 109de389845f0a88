// Building and reading trees of JSON values.
#include <cjson/cJSON.h>

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static cJSON_Hooks allocator;

void cJSON_InitHooks(const cJSON_Hooks *hooks) {
    allocator = *hooks;
}

void *cJSON_malloc(size_t size) {
    return allocator.malloc_fn ? allocator.malloc_fn(size) : malloc(size);
}

void cJSON_free(void *memory) {
    if (allocator.free_fn)
        allocator.free_fn(memory);
    else
        free(memory);
}

static char *copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(cJSON_malloc(size), text, size);
}

static cJSON *create(cJSON contents) {
    return memcpy(cJSON_malloc(sizeof contents), &contents, sizeof contents);
}

cJSON *cJSON_CreateNull(void) {
    return create((cJSON){.kind = JSON_NULL});
}

cJSON *cJSON_CreateBool(bool value) {
    return create((cJSON){.kind = value ? JSON_TRUE : JSON_FALSE});
}

cJSON *cJSON_CreateNumber(double value) {
    int whole = (int)fmin(fmax(value, INT_MIN), INT_MAX);
    return create((cJSON){.kind = JSON_NUMBER, .valuedouble = value, .valueint = whole});
}

cJSON *cJSON_CreateString(const char *value) {
    return value ? create((cJSON){.kind = JSON_STRING, .valuestring = copy_text(value)}) : NULL;
}

cJSON *cJSON_CreateArray(void) {
    return create((cJSON){.kind = JSON_ARRAY});
}

cJSON *cJSON_CreateObject(void) {
    return create((cJSON){.kind = JSON_OBJECT});
}

cJSON *cJSON_CreateIntArray(const int *values, int count) {
    cJSON *array = cJSON_CreateArray();
    for (int i = 0; i < count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateNumber(values[i]));
    return array;
}

cJSON *cJSON_CreateFloatArray(const float *values, int count) {
    cJSON *array = cJSON_CreateArray();
    for (int i = 0; i < count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateNumber(values[i]));
    return array;
}

void cJSON_Delete(cJSON *item) {
    while (item) {
        if (!item->borrowed) {
            // The children join the list that is being freed, so that depth costs no stack.
            if (item->child) {
                item->last_child->next = item->next;
                item->next = item->child;
            }
            cJSON_free(item->valuestring);
        }
        cJSON *next = item->next;
        cJSON_free(item->string);
        cJSON_free(item);
        item = next;
    }
}

void cJSON_AddItemToArray(cJSON *array, cJSON *item) {
    if (!array || !item) {
        cJSON_Delete(item);
        return;
    }
    *(array->child ? &array->last_child->next : &array->child) = item;
    array->last_child = item;
}

cJSON *cJSON_AddItemToObject(cJSON *object, const char *key, cJSON *item) {
    if (!object || !item) {
        cJSON_Delete(item);
        return NULL;
    }
    item->string = copy_text(key);
    cJSON_AddItemToArray(object, item);
    return item;
}

void cJSON_AddItemReferenceToObject(cJSON *object, const char *key, const cJSON *item) {
    if (!item)
        return;
    cJSON reference = *item;
    reference.next = NULL;
    reference.string = NULL;
    reference.borrowed = true;
    cJSON_AddItemToObject(object, key, create(reference));
}

void cJSON_DeleteItemFromObject(cJSON *object, const char *key) {
    cJSON *item = cJSON_GetObjectItem(object, key), *before = NULL;
    if (!item)
        return;
    for (cJSON *other = object->child; other != item; other = other->next)
        before = other;
    *(before ? &before->next : &object->child) = item->next;
    if (object->last_child == item)
        object->last_child = before;
    item->next = NULL;
    cJSON_Delete(item);
}

int cJSON_GetArraySize(const cJSON *array) {
    int count = 0;
    for (const cJSON *item = array ? array->child : NULL; item; item = item->next)
        count++;
    return count;
}

cJSON *cJSON_GetArrayItem(const cJSON *array, int index) {
    cJSON *item = array && index >= 0 ? array->child : NULL;
    for (int i = 0; item && i < index; i++)
        item = item->next;
    return item;
}

cJSON *cJSON_GetObjectItem(const cJSON *object, const char *key) {
    cJSON *item = object && object->kind == JSON_OBJECT ? object->child : NULL;
    while (item && strcmp(item->string, key) != 0)
        item = item->next;
    return item;
}

char *cJSON_GetStringValue(const cJSON *item) {
    return item ? item->valuestring : NULL;
}

bool cJSON_IsString(const cJSON *item) {
    return item && item->kind == JSON_STRING;
}

bool cJSON_IsTrue(const cJSON *item) {
    return item && item->kind == JSON_TRUE;
}
