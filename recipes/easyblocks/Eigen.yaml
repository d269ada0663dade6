extends: CMakeMake
revision: 1
oldest: '3.4'
rules:
  - add: {configopts: -DINCLUDE_INSTALL_DIR:PATH=include}
    check:
      files:
        - include/Eigen/{Cholesky,CholmodSupport,Core,Dense,Eigen,Eigenvalues,Geometry,Householder,IterativeLinearSolvers}
        - include/Eigen/{Jacobi,LU,OrderingMethods,PaStiXSupport,PardisoSupport,QR,QtAlignedMalloc,SVD,Sparse}
        - include/Eigen/{SparseCholesky,SparseCore,StdDeque,StdList,StdVector,SuperLUSupport,UmfPackSupport}
        - include/signature_of_eigen3_matrix_library
        - share/{eigen3/cmake/Eigen3Config.cmake,pkgconfig/eigen3.pc}
