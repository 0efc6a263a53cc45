#pragma once

#if __cplusplus < 202002L
#ifdef __CUDACC__
#error Sluice needs C++20: give nvcc -std=c++20 --extended-lambda --expt-relaxed-constexpr
#else
#error Sluice needs C++20: compile with -std=c++20
#endif
#endif
