#include "driver/mark.h"

#include <pthread.h>

/* Guards the devices' lists. It is never held over a wait for a GPU. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t waiter_left = PTHREAD_COND_INITIALIZER;

weft_status mark_open(work_mark *mark, device *gpu) {
  CUevent event = NULL;
  TRY(CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING));
  pthread_mutex_lock(&lock);
  *mark = (work_mark){.event = event, .next = gpu->marks, .link = &gpu->marks};
  if (gpu->marks) gpu->marks->link = &mark->next;
  gpu->marks = mark;
  pthread_mutex_unlock(&lock);
  return WEFT_OK;
}

CUresult mark_set(work_mark *mark, CUstream stream) {
  const CUresult result = cu.EventRecord(mark->event, stream);
  mark->set++;
  return result;
}

/* Lets go of the lock meanwhile. */
static void wait_for(work_mark *mark) {
  const uint64_t set = mark->set;
  if (mark->reached >= set) return;
  mark->waiters++;
  pthread_mutex_unlock(&lock);
  cu.EventSynchronize(mark->event);
  pthread_mutex_lock(&lock);
  if (mark->reached < set) mark->reached = set;
  if (--mark->waiters == 0) pthread_cond_broadcast(&waiter_left);
}

void mark_close(work_mark *mark) {
  if (!mark->event) return;
  pthread_mutex_lock(&lock);
  wait_for(mark);
  while (mark->waiters) pthread_cond_wait(&waiter_left, &lock);
  *mark->link = mark->next;
  if (mark->next) mark->next->link = mark->link;
  pthread_mutex_unlock(&lock);
  cu.EventDestroy(mark->event);
}

void device_wait(const device *gpu) {
  device_visit visit;
  if (device_enter(gpu, &visit) != WEFT_OK) return;
  pthread_mutex_lock(&lock);
  for (work_mark *mark = gpu->marks; mark; mark = mark->next) wait_for(mark);
  pthread_mutex_unlock(&lock);
  device_leave(&visit);
}
