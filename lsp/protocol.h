// What the parts of the language server share: how a request fails, and what the client can do.
#pragma once

#include <cstdint>
#include <string>

namespace uir::lsp {

enum class ErrorCode : int32_t {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
  InternalError = -32603,
  ServerNotInitialized = -32002,
  RequestFailed = -32803,
};

// Thrown to answer a request with an error.
struct RequestError {
  ErrorCode code;
  std::string message;
};

// What a column counts.
enum class Encoding : uint8_t { Utf8, Utf16, Utf32 };

struct Client {
  Encoding encoding = Encoding::Utf16;
  bool shows_markdown = false;
  std::string data_folder = {};  // where it can open the files of std
};

}  // namespace uir::lsp
