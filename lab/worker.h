// Does one request's work in a process of its own, so that it can be stopped at any moment, and so that
// neither a crash nor a leak outlives the request.
#pragma once

#include "lab/reply.h"

namespace uir::serve {

// Makes allocations beyond kMostMemory fail, in this process and in those that it starts.
void limit_memory();

// The route is stopped when its time is up or, unless it must finish, as soon as the other end closes the
// socket `client`. The calling process must have only one thread.
Reply reply_from_worker(const std::string& name, const std::string& body, int client);

}  // namespace uir::serve
