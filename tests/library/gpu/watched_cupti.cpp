// The real CUPTI, with a count of the attachments that no cuptiFinalize has followed. CUPTI itself
// cannot be asked, since any call attaches it.

#include <cupti.h>
#include <dlfcn.h>

namespace {

int attachments = 0;

template <typename Function>
Function* real(const char* symbol) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, symbol));
}

}  // namespace

extern "C" {

int open_attachments() { return attachments; }

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* userdata) {
  ++attachments;
  return real<decltype(cuptiSubscribe)>("cuptiSubscribe")(subscriber, callback, userdata);
}

CUptiResult cuptiFinalize() {
  const CUptiResult result = real<decltype(cuptiFinalize)>("cuptiFinalize")();
  attachments = result == CUPTI_SUCCESS ? 0 : attachments;
  return result;
}
}
