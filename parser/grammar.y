// The grammar, for Bison. It knows the form of a line and no op: those are looked up in resolve.cpp.
%require "3.8"
%language "c++"
%define api.namespace {uir}
%define api.parser.class {Grammar}
%define api.token.constructor
%define api.value.type variant
%define api.value.automove
%define parse.error custom
%define parse.lac full
%param {Lexer& lexer}
%parse-param {Syntax& syntax}
%expect 0

%code requires {
#include <utility>

#include "parser/syntax.h"

namespace uir {
class Lexer;
}
}

%code {
#include "parser/lexer.h"

namespace uir {
static Grammar::symbol_type yylex(Lexer& lexer) { return lexer.next(); }
}
}

%token NEWLINE
%token <SyntaxTerm> NAME WORD KEYWORD LITERAL EQUALS COMMA OPEN CLOSE
%nterm <SyntaxTerm> term names items more_items
%nterm <std::vector<SyntaxArgument>> arguments

%%

program
  : %empty
  | program line
  ;

line
  : NEWLINE
  | names EQUALS WORD arguments NEWLINE  { syntax.lines.push_back({$1, $3, $4}); }
  | KEYWORD arguments NEWLINE            { syntax.lines.push_back({{}, $1, $2}); }
  | error NEWLINE                        { syntax.lines.push_back({lexer.line_head()}); yyerrok; }
  ;

names
  : NAME
  | names NAME  { $$ = $1; $$.items.push_back($2); }
  ;

arguments
  : %empty                      {}
  | arguments term              { $$ = $1; $$.push_back({{}, $2}); }
  | arguments WORD EQUALS term  { $$ = $1; $$.push_back({$2, $4}); }
  ;

term
  : NAME
  | WORD
  | LITERAL
  | OPEN items CLOSE  { $$ = $1; $$.items = $2.items; $$.where.length = $3.where.column + 1 - $$.where.column; }
  ;

items
  : %empty            {}
  | more_items
  | more_items COMMA  { $$ = $1; }
  ;

more_items
  : term                   { $$.items.push_back($1); }
  | more_items term        { $$ = $1; $$.items.push_back($2); }
  | more_items COMMA term  { $$ = $1; $$.items.push_back($3); }
  ;
